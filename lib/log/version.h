#pragma once

#define PMUBOOT_VERSION "0.1.0"
