"""A support desk for many tenants. Run it from the examples folder: uvicorn desk.app:create_app --factory"""
