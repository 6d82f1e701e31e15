/* Importing files as shards. It has a lane of its own, since reading a large file takes long. */
#pragma once

#include "worker/state.h"

void import_probe(struct worker *worker, const Lloyd__Probe *order);
void import_count(struct worker *worker, const Lloyd__Count *order);
void import_files(struct worker *worker, const Lloyd__Import *order);
