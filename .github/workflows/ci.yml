name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-node@v5
        with:
          # The oldest version that package.json allows.
          node-version: "20.19"
          cache: npm

      # The Makefile installs the rest. It would take the tools of the image's MySQL for MariaDB's, which replace them.
      - name: Install FUSE and MariaDB
        run: |
          sudo apt-get update -qq
          sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            fuse3 mariadb-server-core mariadb-client-core

      # The job does not run as root. AppArmor would deny it the user namespaces that confine `journal run`,
      # and fusermount3 would refuse it a mount that admits other users.
      - name: Allow user namespaces and shared mounts
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          echo user_allow_other | sudo tee -a /etc/fuse.conf

      - run: .ci/run

  databases:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: MySQL 8.4
            image: mysql:8.4
            arguments: --max-connections=1000
            port: 3306
          - name: TiDB 8.5
            # By itself, this image keeps its data in a store of its own, and not in TiKV.
            image: pingcap/tidb:v8.5.1
            port: 4000
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-node@v5
        with:
          node-version: "20.19"
          cache: npm

      # Docker accepts connections before the server does, so the wait is for the server's greeting.
      - name: Start the server
        run: |
          docker run --detach --name database --publish 127.0.0.1:13306:${{ matrix.port }} \
            --env MYSQL_ALLOW_EMPTY_PASSWORD=1 ${{ matrix.image }} ${{ matrix.arguments }}
          timeout 120 bash -c 'until [ "$(head -c 4 < /dev/tcp/127.0.0.1/13306 | wc -c)" = 4 ]; do sleep 1; done'

      # Tests that break or reconfigure their server still start a MariaDB of their own.
      - name: Install FUSE and MariaDB
        run: |
          sudo apt-get update -qq
          sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            fuse3 mariadb-server-core mariadb-client-core
          echo user_allow_other | sudo tee -a /etc/fuse.conf

      - run: make test TEST_DB_URL=mysql://root@127.0.0.1:13306/

      - name: Show the server's log
        if: failure()
        run: docker logs --tail 200 database
