# Copy to .github/workflows/counters.yml. It expects pmuboot's source in pmuboot/ of your repository, as a submodule
# for example. GitHub's own runners give guests no PMU, so the job needs a Debian or Ubuntu runner of yours,
# with GCC 16.
name: counters
on: [push, pull_request]
permissions:
  contents: read

jobs:
  counters:
    runs-on: [self-hosted, linux, x64, kvm]
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
      - name: Build pmuboot
        run: make -C pmuboot setup all
      - name: Check the counters under KVM
        run: pmuboot/build/pmuboot --plan pmuboot/examples/ci/counters.plan --on kvm --log counters.log
      - name: Write the reports
        if: ${{ !cancelled() }}
        run: |
          pmuboot/build/pmuboot report counters.log --format junit >counters.xml || true
          pmuboot/build/pmuboot report counters.log --format html >counters.html || true
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: counters
          path: counters.*
