/* Embeds a payload in the .efi as a read-only section, so that a later signature covers it. */
#pragma once

#include "bench/platform/platform.h"
#include "tools/pmuboot/image/payload.h"

/* `efi` must be unsigned and have no embedded payload. On success the caller frees out->bytes. */
[[nodiscard]] bool embed_payload(const struct file_contents *efi, const struct payload *payload,
                                 struct file_contents *out, struct error *error);
