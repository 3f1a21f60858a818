# A gateway of three nodes, on the host's own network, so that devices can reach each node.
# In this folder, with the name by which others know this machine:
#
#   export AXCREW_HOST=crew.example.com
#   docker compose up --build --detach
#   docker compose exec one axcrew-node first
#   docker compose exec two axcrew-node join "$(docker compose exec -T one axcrew invite --role node)"
#   docker compose exec three axcrew-node join "$(docker compose exec -T one axcrew invite --role node)"
#
# Each node also uses the port above its own.
name: axcrew

x-node: &node
  build: {context: ../.., dockerfile: deploy/container/Dockerfile}
  entrypoint: [axcrew-node, up]
  network_mode: host
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  one:
    <<: *node
    command: ["--url=https://${AXCREW_HOST:?set it to the name of this machine}:8765"]
    volumes: ["one:/data"]
  two:
    <<: *node
    command: ["--url=https://${AXCREW_HOST}:8775"]
    volumes: ["two:/data"]
  three:
    <<: *node
    command: ["--url=https://${AXCREW_HOST}:8785"]
    volumes: ["three:/data"]

volumes:
  one:
  two:
  three:
