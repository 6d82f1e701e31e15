/* What every Check suite shares. Each test_*.c is a program of its own. */
#pragma once

#include <check.h>

/* Adds the file's tests to its one test case. */
void add_tests(TCase *tests);
