// A thread that watches the streams, and tells `run` when none has work left.
#pragma once

// Does nothing if this process has one.
void watcher_start(void);

// Keeps it out of the driver, while handles are unusable or must not be asked about. Pauses nest.
void watcher_pause(void);
void watcher_resume(void);
