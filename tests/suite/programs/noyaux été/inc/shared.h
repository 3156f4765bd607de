#pragma once
int shared(void) { return 20; }
