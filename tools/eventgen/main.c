#include <err.h>

#include "tools/eventgen/eventgen.h"

int main(int argc, char **argv)
{
    static struct eventgen_database database;
    if (argc != 5)
        errx(2, "usage: eventgen PMU_EVENTS_X86_DIRECTORY ORIGIN OUTPUT_DIRECTORY CPU_PAGE");
    read_mapfile(&database, argv[1]);
    write_tables(&database, argv[3], argv[2]);
    write_cpu_page(&database, argv[4], argv[2]);
    return 0;
}
