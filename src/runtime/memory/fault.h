/* The handler of SIGSEGV. */
#ifndef WEFT_RUNTIME_MEMORY_FAULT_H
#define WEFT_RUNTIME_MEMORY_FAULT_H

/* Installs it, unless it is there. Where libc is not wrapped, the program may have replaced it. */
void faults_claim(void);

void faults_after_fork(void);

#endif
