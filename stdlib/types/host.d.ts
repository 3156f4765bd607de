// What the host gives scripts beside devices.
