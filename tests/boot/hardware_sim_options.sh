# shellcheck shell=bash
# Options for `run_plan --on sim` that give the simulator silicon's imperfections, and make the image take the hardware path.
# The steps are those of a Zen 3 TSC and of a Skylake reference clock. The skid is longer than any self-test workload.
# shellcheck disable=SC2034
hardware_options=(--sim hypervisor=hidden --sim tsc-step=24.5 --sim ref-step=100 --sim skid=100000 --sim interrupt-overcount=1
    --sim frontend-stall=2)
