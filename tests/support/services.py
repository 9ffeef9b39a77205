"""Loopback stand-ins for Open-Meteo, Wikipedia and Home Assistant, which refuse what the real ones refuse."""

import json
import re
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from websockets.frames import Opcode
from websockets.server import ServerProtocol


class Service:
    """Serves while in a `with` block. Set `fault` to a (status, body) to answer with, or to "hang"."""

    has_socket = False

    def __init__(self):
        self.fault = None
        self.requests = []
        self._stopped = threading.Event()

    def __enter__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if service.fault == "hang":
                    service._stopped.wait()
                    return
                if self.headers["Upgrade"] and service.has_socket:
                    service.talk(self)
                    return
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                data = json.loads(body) if body else dict(parse_qsl(url.query))
                service.requests.append((url.path, data))
                status, reply = service.fault or service.answer(url.path, data, self.headers)
                self.send_response(status)
                self.send_header("Location", f"{service.url}/moved")
                self.end_headers()
                self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()


def town(name, admin1, country, code, latitude, zone):
    fields = {"name": name, "admin1": admin1, "country": country, "country_code": code, "timezone": zone}
    return {"latitude": latitude, "longitude": 10.5} | {key: value for key, value in fields.items() if value}


class OpenMeteo(Service):
    """After open-meteo.com/en/docs, /en/docs/geocoding-api and the project's OpenAPI file. Today is a Saturday."""

    towns = (
        town("Oslo", "Oslo", "Norway", "NO", 59.9, "Europe/Oslo"),
        town("Paris", "Île-de-France", "France", "FR", 48.9, "Europe/Paris"),
        town("Paris", "Texas", "United States", "US", 33.7, "America/Chicago"),
        town("Portland", "Oregon", "United States", "US", 45.5, "America/Los_Angeles"),
        town("Portland", "Maine", "United States", "US", 43.7, "America/New_York"),
        town("York", "England", "United Kingdom", "GB", 54.0, "Europe/London"),
        town("Santa Fe", "New Mexico", "United States", "US", 35.7, "America/Denver"),
        town("Tromsø", "Troms", "Norway", "NO", 69.6, "Europe/Oslo"),
        town("Bouvet", "", "", "", -54.4, ""),
    )

    def __init__(self):
        super().__init__()
        self.current = {"temperature_2m": -3.4, "weather_code": 71, "wind_speed_10m": 16.1}
        self.daily = {
            "weather_code": [73, 61, 0, 1, 2, 3, 95],
            "temperature_2m_max": [-0.4, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0],
            "temperature_2m_min": [-6.0, 1.0, 0.0, 1.0, 2.0, 3.0, 4.0],
            "precipitation_probability_max": [80, 55, 0, 5, 10, 20, 90],
        }

    def answer(self, path, query, headers):
        try:
            return 200, {"/v1/search": self.search, "/v1/forecast": self.forecast}[path](**query)
        except (AssertionError, KeyError, TypeError) as error:
            return 400, {"error": True, "reason": repr(error)}

    def search(self, name, count="10"):
        assert 1 <= int(count) <= 100
        fits = str.startswith if len(name) >= 3 else str.__eq__
        found = [each for each in self.towns if fits(each["name"].lower(), name.lower())]
        return {"generationtime_ms": 0.5} | ({"results": found[: int(count)]} if found else {})

    def forecast(self, latitude, longitude, current, daily, timezone, forecast_days, temperature_unit, wind_speed_unit):
        assert abs(float(latitude)) <= 90 and abs(float(longitude)) <= 180 and int(forecast_days) <= 16
        scale, shift = {"celsius": (1, 0), "fahrenheit": (1.8, 32)}[temperature_unit]
        speed = {"kmh": 1, "ms": 3.6, "mph": 1.609, "kn": 1.852}[wind_speed_unit]

        def convert(name, value):
            if value is not None and name.startswith("temperature"):
                return value * scale + shift
            return value / speed if value is not None and name.startswith("wind") else value

        days = range(int(forecast_days))
        return {
            "timezone": "Europe/Oslo" if timezone == "auto" else timezone,
            "current": {name: convert(name, self.current[name]) for name in current.split(",")},
            "daily": {"time": [str(date(2027, 1, 2) + timedelta(days=day)) for day in days]}
            | {name: [convert(name, self.daily[name][day % 7]) for day in days] for name in daily.split(",")},
        }


class Wikipedia(Service):
    """MediaWiki's search generator with extracts, in the shapes that MediaWiki 1.39 gives. None lists meanings."""

    articles = {}

    def answer(self, path, query, headers):
        if headers["User-Agent"].startswith("python-"):
            return 403, "Please set a user-agent."
        assert (query["action"], query["generator"], query["formatversion"]) == ("query", "search", "2")
        wanted, pages = set(query["gsrsearch"].lower().split()), []
        for title, text in self.articles.items():
            if wanted <= set(re.findall(r"\w+", f"{title} {text}".lower())):
                page = {"title": title, "index": len(pages) + 1, "extract": text or f"{title} may refer to:"}
                pages.insert(0, page | ({} if text else {"pageprops": {"disambiguation": ""}}))
        return 200, {"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {})


class HomeAssistant(Service):
    """Like the real one, it answers a service call with 200 even when nothing happens, as for those in `stuck`."""

    token = "a-long-lived-token"
    has_socket = True

    def __init__(self):
        super().__init__()
        self.entities = {}
        self.stuck = set()
        self.registry = {}
        self.floors = {}  # Of each room.

    def add(self, entity_id, name, state, /, room=None, aliases=(), exposed=True, **attributes):
        entry = {"area_id": room, "aliases": [None, *aliases], "options": {"conversation": {"should_expose": exposed}}}
        self.registry[entity_id] = entry | dict.fromkeys(["device_id", "hidden_by", "entity_category"])
        attributes["friendly_name"] = name
        self.entities[entity_id] = {"entity_id": entity_id, "state": state, "attributes": attributes}

    @property
    def commands(self):
        return [(path.removeprefix("/api/services/"), data) for path, data in self.requests if "/services/" in path]

    def answer(self, path, data, headers):
        if headers["Authorization"] != f"Bearer {self.token}":
            return 401, "401: Unauthorized"
        match path.split("/")[1:]:
            case ["api", "states"]:
                return 200, list(self.entities.values())
            case ["api", "states", entity_id] if entity_id in self.entities:
                return 200, self.entities[entity_id]
            case ["api", "config"]:
                return 200, {"unit_system": {"temperature": "°C"}}
            case ["api", "services", domain, service]:
                for entity_id in [ids] if isinstance(ids := data["entity_id"], str) else ids:
                    if entity_id.startswith(f"{domain}.") and entity_id not in self.stuck:
                        self.obey(self.entities[entity_id], service, data)
                return 200, []
        return 404, "404: Not Found"

    def talk(self, handler):
        """The WebSocket API, for a user who is no administrator."""
        protocol = ServerProtocol()
        protocol.receive_data(handler.raw_requestline + handler.headers.as_string().replace("\n", "\r\n").encode())
        protocol.send_response(protocol.accept(protocol.events_received()[0]))
        protocol.send_text(b'{"type": "auth_required"}')
        while True:
            handler.wfile.write(b"".join(protocol.data_to_send()))
            if protocol.close_sent or not (data := handler.rfile.read1()):
                return
            protocol.receive_data(data)
            for frame in protocol.events_received():
                if frame.opcode is Opcode.TEXT:
                    protocol.send_text(json.dumps(self.reply(json.loads(frame.data))).encode())

    def reply(self, message):
        if message["type"] == "auth":
            return {"type": "auth_ok" if message["access_token"] == self.token else "auth_invalid"}
        rooms = {entry["area_id"] for entry in self.registry.values()} - {None}
        result = {
            "config/entity_registry/get_entries": {id: self.registry.get(id) for id in message.get("entity_ids", ())},
            "config/device_registry/list": [],
            "config/area_registry/list": [{"area_id": r, "name": r, "floor_id": self.floors.get(r)} for r in rooms],
            "config/floor_registry/list": [{"floor_id": floor, "name": floor} for floor in self.floors.values()],
        }.get(message["type"])
        if result is None:
            return {"id": message["id"], "success": False, "error": {"code": "unauthorized", "message": "Unauthorized"}}
        return {"id": message["id"], "success": True, "result": result}

    def obey(self, entity, service, data):
        if service == "set_temperature":
            entity["attributes"]["temperature"] = round(data["temperature"] * 2) / 2
            return
        states = {"turn_on": "on", "turn_off": "off", "lock": "locked", "unlock": "unlocked"}
        states |= {"open_cover": "opening", "close_cover": "closing", "alarm_arm_away": "arming"}
        entity["state"] = (states | {"alarm_disarm": "disarmed"})[service]
        if "brightness_pct" in data:
            entity["attributes"]["brightness"] = round(data["brightness_pct"] * 2.55)
