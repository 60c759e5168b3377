/* Runs a program that uses libpfc, and handles its requests. */
#pragma once

#include "bench/loader/program.h"
#include "bench/results/run.h"

/* Logs the program's output and errors. */
void libpfc_run_program(struct run_context *run, struct loaded_program *program, const struct kernel *kernel,
                        unsigned ring);
