"""Home Assistant with its demo devices. Run by Home Assistant's own Python: server.py FOLDER PORT. Prints a token."""

import asyncio
import socket
import sys
from datetime import timedelta

from homeassistant import bootstrap, config_entries, core, helpers, loader
from homeassistant.components.config import area_registry, device_registry, entity_registry, floor_registry
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.network import util
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component

# Groups hide their members, which is how a lock or a cover might be reached unconfirmed.
GROUPS = {
    "everything": {"name": "Everything", "entities": ["light.bed_light", "lock.front_door", "cover.garage_door"]},
}


def furnish(hass):
    """Rooms for some devices. Assist hides locks, valves, sirens and alarms at first, so most of those are exposed."""
    areas, entities = helpers.area_registry.async_get(hass), helpers.entity_registry.async_get(hass)
    upstairs = helpers.floor_registry.async_get(hass).async_create("Upstairs")
    study = areas.async_create("Study", aliases={"Den"}, floor_id=upstairs.floor_id)
    entities.async_update_entity("light.bed_light", aliases=["Glow Worm"])
    for light in ("light.bed_light", "light.ceiling_lights"):
        helpers.device_registry.async_get(hass).async_update_device(
            entities.async_get(light).device_id, area_id=study.id
        )
    for state in hass.states.async_all(["lock", "valve", "siren", "alarm_control_panel"]):
        if state.entity_id != "lock.kitchen_door":
            async_expose_entity(hass, "conversation", state.entity_id, True)
    async_expose_entity(hass, "conversation", "light.office_rgbw_lights", False)


async def serve(folder, port):
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": port}, "demo": {}, "group": GROUPS}
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {})
    for component in ("homeassistant", "http", "auth", "api", "websocket_api", "group", "demo"):
        assert await async_setup_component(hass, component, config), component
    # The config component itself needs the frontend.
    for commands in (area_registry, device_registry, entity_registry, floor_registry):
        commands.async_setup(hass)
    await hass.async_start()
    await hass.async_block_till_done()
    furnish(hass)
    user = await hass.auth.async_create_user("Test", group_ids=["system-admin"])
    refresh = await hass.auth.async_create_refresh_token(
        user, client_name="test", token_type="long_lived_access_token", access_token_expiration=timedelta(days=1)
    )
    print(hass.auth.async_create_access_token(refresh), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this in a network namespace that has only loopback.")
    util.async_get_source_ip = lambda target: "127.0.0.1"
    asyncio.run(serve(sys.argv[1], int(sys.argv[2])))
