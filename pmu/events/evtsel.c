#include "pmu/events/evtsel.h"

#include "lib/text/string_utils.h"

static const struct evtsel_field intel_fields[] = {
    { "event", EVTSEL_EVENT, 0 },
    { "umask", EVTSEL_UMASK, EVTSEL_UMASK2 },
    { "edge", EVTSEL_EDGE, 0 },
    { "pc", EVTSEL_PC, 0 },
    { "any", EVTSEL_ANY, 0 },
    { "inv", EVTSEL_INV, 0 },
    { "cmask", EVTSEL_CMASK, 0 },
    { "in_tx", EVTSEL_IN_TX, 0 },
    { "in_tx_cp", EVTSEL_IN_TXCP, 0 },
    { "eq", EVTSEL_EQ, 0 },
    {},
};

static const struct evtsel_field amd_fields[] = {
    { "event", EVTSEL_EVENT, EVTSEL_EVENT_HIGH },
    { "umask", EVTSEL_UMASK, 0 },
    { "edge", EVTSEL_EDGE, 0 },
    { "inv", EVTSEL_INV, 0 },
    { "cmask", EVTSEL_CMASK, 0 },
    {},
};

const struct evtsel_field *evtsel_get_fields(bool is_amd)
{
    return is_amd ? amd_fields : intel_fields;
}

const struct evtsel_field *evtsel_find_field(bool is_amd, const char *name)
{
    for (const struct evtsel_field *field = evtsel_get_fields(is_amd); field->name; field++)
        if (string_equals_nocase(field->name, name))
            return field;
    return nullptr;
}

uint64_t evtsel_get_field(const struct evtsel_field *field, uint64_t config)
{
    uint64_t high = field->high_mask ? get_bit_field(field->high_mask, config) : 0;
    return high << count_set_bits(field->low_mask) | get_bit_field(field->low_mask, config);
}

bool evtsel_set_field(const struct evtsel_field *field, uint64_t value, uint64_t *config)
{
    uint64_t high = field->high_mask ? make_bit_field(field->high_mask, value >> count_set_bits(field->low_mask)) : 0;
    *config = (*config & ~evtsel_get_field_mask(field)) | high | make_bit_field(field->low_mask, value);
    return evtsel_get_field(field, *config) == value;
}
