"""An invented web shop: its customers, attacks on their accounts, and the innocent visits that look like attacks."""

from clickprint.models.simulation.shop.records import Attack, Circumstance, Request, Visit
from clickprint.models.simulation.shop.shop import Shop

__all__ = ["Attack", "Circumstance", "Request", "Shop", "Visit"]
