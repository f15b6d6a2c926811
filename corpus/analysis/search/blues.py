"""The twelve-bar blues that the index found."""

import re

import numpy as np
from sqlalchemy import select

from corpus.analysis.search.model import Place
from corpus.analysis.search.scope import Scope
from corpus.arrays import Longs
from corpus.store.database import Database
from corpus.store.forms import unpack_choruses
from corpus.store.schema import song_forms

BLUES = re.compile(r"\s*((12|twelve)[- ]?bars?([- ]?blues)?|blues)\s*", re.IGNORECASE)


def find_blues(database: Database, scope: Scope) -> tuple[list[tuple[int, Place]], Longs]:
    """The songs to list, by the most and best choruses, and all that have any."""
    query = select(*song_forms.c["song_id", "blues"]).where(song_forms.c.blues.is_not(None))
    searched = set(scope.song_ids)
    with database.read() as connection:
        rows = connection.execute(query)
        found = {id_: unpack_choruses(blob) for id_, blob in rows if id_ in searched}
    ranked = sorted(found, key=lambda id_: (-sum(each.percent for each in found[id_]), id_))
    places = []
    for id_ in scope.listed(ranked):
        choruses = sorted(found[id_], key=lambda each: -each.percent)
        spans = [(each.first, each.last) for each in choruses]
        places.append((id_, Place(choruses[0].percent / 100, None, None, None, spans)))
    return places, np.array(ranked, int)
