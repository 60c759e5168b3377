# Boots pmuboot through GRUB, and makes a test case of each check. Build the image with:
#     pmuboot image --plan fleet.plan -o pmuboot.efi
device_type: x86
job_name: pmuboot
priority: medium
visibility: public
timeouts:
  job:
    minutes: 20
  action:
    minutes: 10

actions:
- deploy:
    to: tftp
    kernel:
      url: https://files.example/pmuboot.efi

- boot:
    method: grub
    # The image has no shell, so there is no prompt to wait for.
    commands:
    - net_bootp
    - chainloader (tftp,{SERVER_IP})/{KERNEL}
    - boot

- test:
    monitors:
    - name: pmuboot
      start: 'PB1:[0-9a-f]+:1 machine '
      end: 'PB1:[0-9a-f]+:[0-9]+ end '
      pattern: ' check name=(?P<test_case_id>\S+) verdict=(?P<result>pass|fail|skip) '
