/* Key input from the firmware's consoles and the serial port, in arrival order. */
#pragma once

#include "lib/text/line_editor.h"

#define BANNER_PREFIX "pmuboot: version "

/* Call after the serial port has changed. */
void keyboard_find_sources(void);

/* A port that returns the banner or a record of this boot echoes its input, and is no longer read. */
void keyboard_set_boot_id(uint32_t boot_id);

/* Returns true once after an echoing port is detected. */
bool keyboard_consume_echo_event(void);

/* Discards pending input, such as the Esc that opened the boot menu. */
void keyboard_discard_input(void);

/* Non-blocking: returns KEY_NONE if no key is pending. */
enum key_code keyboard_read_key(void);

/* Sleeps for one polling interval, short enough that no input is lost. */
void keyboard_wait_for_input(void);

/* Returns whether a key is pending or arrives sooner than a person could type it. */
bool keyboard_wait_for_pasted_key(void);

/* If Esc or Ctrl-C is pending, consumes it and all earlier keys and returns true. Otherwise consumes nothing. */
bool keyboard_consume_cancel_key(void);

/* Reads the UART's pending input; call after a long CPU acquisition, before the firmware runs again. The firmware's
 * terminal would delay an Esc by 2 s of its own clock, which barely advances between acquisitions. */
void keyboard_poll_serial(void);

/* Reads the UART's pending input, unless the firmware reads it. */
void keyboard_poll_unshared_uart(void);
