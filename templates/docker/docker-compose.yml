services:
  {{ name | yaml }}:
    image: nousresearch/hermes-agent
    container_name: {{ name | yaml }}
    command: gateway run
    restart: unless-stopped
    environment:
      HERMES_DASHBOARD: "1"
    ports:
      - "127.0.0.1:{{ gateway }}:8642"
      - "127.0.0.1:{{ dashboard }}:9119"
    volumes:
      - "../../data/{{ name }}:/opt/data"
{% if orchestrator %}
      - {{ bus_mount | quoted }}
      - "../..:/srv/control-room:ro"
    # Keeps the other agents' data, with their secrets, out of the room as this one sees it.
    tmpfs:
      - /srv/control-room/data
{% endif %}
