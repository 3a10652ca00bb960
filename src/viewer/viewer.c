/* The public viewer, and what it answers to each request.
 *
 *     GET  setup    the mode, the flags of the start, and the controls
 *     GET  status   how far the picture under way, the whole run and a followed source are
 *     POST picture  float32 pixels, then a JSON object, then its length as uint32
 *     POST run      begins the whole run; POST cancel ends it
 *
 * Any other name is a file of the page. A request carries all of the page's changes, so the server
 * keeps nothing for a page. */
#include "core/sizes.h"
#include "io/notes.h"
#include "io/paths.h"
#include "io/sink/spec.h"
#include "job/api/call.h"
#include "viewer/controls.h"
#include "viewer/page_files.h"
#include "viewer/pictures.h"
#include "viewer/server.h"
#include "viewer/turns.h"
#include "viewer/whole_run.h"

enum { OK = 200, BAD_REQUEST = 400, NOT_FOUND = 404, SUPERSEDED = 409 };
enum { JSON_FORMAT = JSON_COMPACT | JSON_REAL_PRECISION(15) };

struct tl_viewer {
    subject shown;
    picture_maker maker;
    turns queue;
    arrivals coming;
    whole_run run;
    server http;
};

static http_reply reply_with_json(json_t *value) {
    char *text = json_dumps(value, JSON_FORMAT);
    json_decref(value);
    return (http_reply){OK, "application/json", text, text ? strlen(text) : 0};
}

static http_reply reply_with_failure(tl_status status, const tl_error *error) {
    return reply_with_text(status == TL_ERROR_CANCELLED ? SUPERSEDED : BAD_REQUEST,
                           "text/plain; charset=utf-8", error->message);
}

static http_reply give_setup(const tl_viewer *self) {
    static const char *const modes[] = {"", "ct", "oct", "volume"};
    const subject *shown = &self->shown;
    json_t *flags = json_object(), *arrays = json_array(), *kinds = json_object();
    EACH_OPTION (row, subject_command(shown)) {
        const char *text = json_string_value(json_object_get(subject_flags(shown), row->name));
        if (text)
            json_object_set_new(flags, row->name, io_json_text(text));
        json_object_set_new(kinds, row->name, json_string(controls_kind(row)));
    }
    for (int i = 0; i < shown->array_count; i++)
        json_array_append_new(arrays, json_string(shown->arrays[i].name));
    return reply_with_json(json_pack(
        "{ss sb so? so so so so so? so?}", "mode", modes[shown->mode], "pipe", shown->is_pipe,
        "input", io_json_text(shown->source.path), "flags", flags, "kinds", kinds, "arrays", arrays,
        "controls", controls_describe(shown), "details", json_deep_copy(self->maker.details),
        "warnings", json_deep_copy(shown->warnings)));
}

static http_reply give_status(tl_viewer *self) {
    return reply_with_json(
        json_pack("{so? so so?}", "fraction", json_real(turns_fraction(&self->queue)), "run",
                  whole_run_describe(&self->run), "arrival", arrivals_describe(&self->coming)));
}

/* The black and white that a preview would have, given the value of air. Metal does not set them.
 */
static json_t *preview_window(const picture *made, double air) {
    enum { MOST_VALUES = 16384 };
    const io_output_spec spec = {.has_air = true, .air = air};
    const int64_t pixels = made->part.count[0] * made->part.count[1],
                  step = tl_ceil_div(pixels, MOST_VALUES) | 1;
    float values[MOST_VALUES];
    int64_t count = 0;
    double ends[2];
    for (int64_t i = 0; i < pixels; i += step)
        if (io_is_shown(&spec, made->pixels[i]))
            values[count++] = made->pixels[i];
    if (!count)
        return NULL;
    io_picture_window(&spec, values, count, ends);
    return json_pack("[ff]", ends[0], ends[1]);
}

/* The facts follow the pixels in their own memory, which the reply takes over. */
static tl_status encode(picture *made, const json_t *air, http_reply *reply, tl_error *error) {
    json_t *facts = window_describe(&made->part);
    json_object_set(facts, "summary", made->summary);
    if (json_is_number(air))
        json_object_set_new(facts, "limits", preview_window(made, json_number_value(air)));
    const http_reply text = reply_with_json(facts);
    const size_t bytes = sizeof(float) * (size_t)(made->part.count[0] * made->part.count[1]);
    const uint32_t length = (uint32_t)text.size;
    char *body = text.body ? realloc(made->pixels, bytes + length + sizeof length) : NULL;
    if (body) {
        made->pixels = NULL;
        memcpy(mempcpy(body + bytes, text.body, length), &length, sizeof length);
        *reply = (http_reply){OK, "application/octet-stream", body, bytes + length + sizeof length};
    }
    free(text.body);
    return body ? TL_OK : TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for a picture");
}

static http_reply give_picture(tl_viewer *self, const http_request *asked) {
    turn mine = {.page = json_integer_value(json_object_get(asked->body, "page")),
                 .number = json_integer_value(json_object_get(asked->body, "number")),
                 .socket = asked->socket};
    const tl_call call = {sizeof call, .progress = turn_progress, .user = &mine};
    picture made = {0};
    http_reply reply = {0};
    tl_error error;
    tl_status status = turn_wait(&self->queue, &mine)
                           ? pictures_make(&self->maker, asked->body, &made, &call, &error)
                           : TL_FAIL(&error, TL_ERROR_CANCELLED, "cancelled");
    turn_end(&mine);
    status = status == TL_OK ? encode(&made, json_object_get(asked->body, "air"), &reply, &error)
                             : status;
    free(made.pixels);
    json_decref(made.summary);
    return status == TL_OK ? reply : reply_with_failure(status, &error);
}

static http_reply begin_run(tl_viewer *self, const http_request *asked) {
    tl_error error;
    const tl_status status =
        whole_run_begin(&self->run, json_object_get(asked->body, "changes"), &error);
    return status == TL_OK ? give_status(self) : reply_with_failure(status, &error);
}

static http_reply give_file(const char *name) {
    const char *type = io_has_extension(name, ".js")    ? "text/javascript; charset=utf-8"
                       : io_has_extension(name, ".css") ? "text/css; charset=utf-8"
                       : io_has_extension(name, ".svg") ? "image/svg+xml"
                                                        : "text/html; charset=utf-8";
    for (const page_file *file = page_files; file->name; file++)
        if (strcmp(name, file->name) == 0)
            return reply_with_text(OK, type, file->text);
    return (http_reply){.code = NOT_FOUND};
}

static http_reply handle(void *user, const http_request *asked) {
    tl_viewer *self = user;
    const char *name = *asked->name ? asked->name : "index.html";
    if (!asked->body)
        return strcmp(name, "setup") == 0    ? give_setup(self)
               : strcmp(name, "status") == 0 ? give_status(self)
                                             : give_file(name);
    if (strcmp(name, "picture") == 0)
        return give_picture(self, asked);
    if (strcmp(name, "run") == 0)
        return begin_run(self, asked);
    if (strcmp(name, "cancel") != 0)
        return (http_reply){.code = NOT_FOUND};
    whole_run_cancel(&self->run);
    return give_status(self);
}

static tl_status start(tl_viewer *self, const tl_source *source, const tl_viewer_options *options,
                       const tl_call *call, tl_error *error) {
    tl_source given;
    tl_viewer_options wanted;
    self->queue = TURNS_START;
    self->run = WHOLE_RUN_START(&self->coming);
    TL_TRY(TL_ADOPT(tl_source, &given, source, error));
    TL_TRY(TL_ADOPT(tl_viewer_options, &wanted, options, error));
    if (wanted.port < 0 || wanted.port > UINT16_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the port is %d, but must be from 0 to %d",
                       wanted.port, UINT16_MAX);
    TL_TRY(subject_open(&self->shown, &given, &wanted, call, error));
    TL_TRY(pictures_open(&self->maker, &self->shown, call, error));
    TL_TRY(arrivals_start(&self->coming, &self->maker, &self->queue, error));
    return server_start(&self->http, wanted.port, handle, self, error);
}

tl_status tl_viewer_start(const tl_source *source, const tl_viewer_options *options,
                          tl_viewer **viewer, const tl_call *call, tl_error *error) {
    if (!viewer)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the place for the viewer is NULL");
    TL_TRY(TL_NEW(*viewer, 1, "a viewer", error));
    api_call scope;
    api_begin(&scope, NULL, NULL);
    const tl_status status = start(*viewer, source, options, call, &scope.why);
    if (status != TL_OK) {
        tl_viewer_stop(*viewer);
        *viewer = NULL;
    }
    return api_end(&scope, status, error);
}

const char *tl_viewer_get_address(const tl_viewer *self) {
    return self ? self->http.address : "";
}

void tl_viewer_stop(tl_viewer *self) {
    if (!self)
        return;
    turns_close(&self->queue);
    server_stop(&self->http);
    whole_run_close(&self->run);
    arrivals_close(&self->coming);
    pictures_close(&self->maker);
    subject_close(&self->shown);
    free(self);
}
