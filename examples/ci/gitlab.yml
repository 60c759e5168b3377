# Include this in .gitlab-ci.yml. It expects pmuboot's source in pmuboot/ of your repository, as a submodule for
# example. The runner must pass KVM in: devices = ["/dev/kvm"] under [runners.docker].
counters:
  image: gcc:16
  tags: [kvm]
  timeout: 15m
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - make -C pmuboot setup all
    - pmuboot/build/pmuboot --plan pmuboot/examples/ci/counters.plan --on kvm --log counters.log --format junit >counters.xml
  after_script:
    - pmuboot/build/pmuboot report counters.log
  artifacts:
    when: always
    paths: [counters.log]
    reports:
      junit: counters.xml
