// The layout of exports.S.
#pragma once

#define EXPORTED_SLOTS 2048
#define SLOTS (EXPORTED_SLOTS + 512)  // The others are handed out by cuGetProcAddress.
#define SLOT_BYTES 16
