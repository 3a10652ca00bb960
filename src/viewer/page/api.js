// The requests to the server. Their names are relative, as the page's own address holds the token.

const page = Math.floor(Math.random() * 2 ** 48);
let number = 0;

/** A failure that may pass, so that the request is worth making again. */
export class Unreachable extends Error {}

async function ask(name, body, signal) {
  const options = body ? { method: "POST", body: JSON.stringify(body), signal } : {};
  const lost = () => {
    throw new Unreachable("The viewer does not answer. Is it still running?");
  };
  const reply = await fetch(name, options).catch(lost);
  const bytes = await reply.arrayBuffer().catch(lost);
  if (reply.status === 400) throw new Error(new TextDecoder().decode(bytes));
  if (reply.status === 413) throw new Error("The settings are too long.");
  return reply.ok ? bytes : lost();
}

const parsed = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

export const askFacts = async (name, body) => parsed(await ask(name, body));

/** The server cancels the page's earlier request for a picture, if that is still under way. */
export async function askPicture(request, signal) {
  const bytes = await ask("picture", { ...request, page, number: ++number }, signal);
  const end = bytes.byteLength - 4, start = end - new DataView(bytes).getUint32(end, true);
  return { ...parsed(bytes.slice(start, end)), values: new Float32Array(bytes, 0, start / 4) };
}
