"""Write examples/orders.csv, the log of a shop that does not exist.

Each customer favours one or two shelves and has a few staples. The bestsellers change with the
season, and customers keep joining. It is for trying recfolio, and shows nothing about real shops.
"""

from pathlib import Path

import numpy as np
import pandas as pd

CUSTOMERS = 150
DAYS = 365
SHELVES = {
    "tea": "Assam Ceylon Darjeeling Green Jasmine Mint Oolong Rooibos Smoked White",
    "coffee": "Brazilian Breakfast Colombian Dark Decaf Ethiopian Kenyan Light Mocha Sumatran",
    "jam": "Apricot Cherry Fig Gooseberry Peach Plum Quince Raspberry Rhubarb Strawberry",
    "biscuits": "Almond Butter Caramel Cinnamon Coconut Ginger Hazelnut Lemon Oat Vanilla",
    "chocolate": "Bitter Chilli Cranberry Marzipan Milk Nougat Orange Praline Salted Toffee",
    "soap": "Cedar Charcoal Chamomile Honey Lavender Lime Olive Rose Sage Seaweed",
    "candle": "Amber Beeswax Birch Clove Juniper Linen Moss Pine Sandalwood Violet",
    "crackers": "Caraway Cheese Fennel Pepper Poppy Rosemary Rye Sesame Spelt Thyme",
}


def invent(random: np.random.Generator) -> pd.DataFrame:
    names = [f"{kind} {shelf}" for shelf, kinds in SHELVES.items() for kind in kinds.split()]
    shelf_of = np.repeat(np.arange(len(SHELVES)), 10)
    appeal = random.lognormal(0, 0.8, len(names))
    best_day = random.integers(DAYS, size=len(names))
    rows = []
    for customer in range(1001, 1001 + CUSTOMERS):
        taste = appeal * random.dirichlet([0.4] * len(SHELVES))[shelf_of]
        taste[random.choice(len(names), 4, p=taste / taste.sum())] *= 3
        joined = max(0, random.integers(-2 * DAYS, DAYS))
        visits = 1 + random.poisson(random.gamma(3, 4) * (DAYS - joined) / DAYS)
        for day in np.unique(random.integers(joined, DAYS, visits)):
            chance = taste * (1.2 + np.cos(2 * np.pi * (day - best_day) / DAYS))
            for item in random.choice(
                len(names), random.integers(1, 6), False, chance / chance.sum()
            ):
                date = np.datetime64("2025-01-01") + day
                rows.append([date, customer, f"P{item + 10}", names[item], random.integers(1, 4)])
    columns = ["date", "customer", "product", "description", "quantity"]
    return pd.DataFrame(rows, columns=columns).sort_values(["date", "customer", "product"])


if __name__ == "__main__":
    invent(np.random.default_rng(0)).to_csv(Path(__file__).with_name("orders.csv"), index=False)
