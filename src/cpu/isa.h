/* Names in a file that is compiled for each instruction set. */
#ifndef TL_CPU_ISA_H
#define TL_CPU_ISA_H

/* `name` with the instruction set appended. */
#define TL_FOR_ISA(name) TL_JOIN(name, TL_ISA)
#define TL_JOIN(name, isa) TL_JOINED(name, isa)
#define TL_JOINED(name, isa) name##_##isa

#endif
