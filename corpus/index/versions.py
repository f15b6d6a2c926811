"""Keeping each product's rows to one version, which `index_versions` records.

Adopting a new version drops the old rows and puts every indexed song in `index_backlog`, in one
transaction. Whatever writes a product's rows holds the versions, so none can slip in meanwhile.
"""

from sqlalchemy import Connection, delete, exists, insert, literal, select

from corpus.index.products import PRODUCTS, Product
from corpus.index.stage import Stage
from corpus.store.bulk import Columns, append
from corpus.store.database import Database
from corpus.store.schema import index_backlog, index_versions, indexed_songs
from corpus.store.settings import VersionError


def hold_versions(connection: Connection) -> bool:
    """Whether they are this program's, as they then stay until the transaction ends."""
    connection.execute(select(index_versions).with_for_update(read=True))
    return not _outdated(_stored(connection))  # read anew, to see what the lock waited for


def has_backlog(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(index_backlog.select()))))


def adopt_versions(database: Database) -> None:
    """Start afresh each product that is new or has a higher version. Refuses a lower one."""
    with database.read() as connection:
        if not _outdated(_stored(connection)):
            return
    with database.write(lock="index versions") as connection:
        connection.execute(select(index_versions).with_for_update())
        for product in _outdated(_stored(connection)):
            _start_afresh(connection, product)


def _start_afresh(connection: Connection, product: Product) -> None:
    product.clear(connection)
    connection.execute(delete(index_backlog).filter_by(product=product.name))
    row: Columns = {"product": [product.name], "version": [product.version]}
    append(connection, index_versions, row, "(product) DO UPDATE SET version = excluded.version")
    if product.maker:
        owed = select(indexed_songs.c.song_id, literal(product.name))
        connection.execute(insert(index_backlog).from_select(["song_id", "product"], owed))


def _stored(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(*index_versions.c["product", "version"])).all())


def _outdated(stored: dict[str, int]) -> list[Product]:
    ours = {product.name: product.version for product in PRODUCTS}
    if newer := [name for name, version in stored.items() if version > ours.get(name, 0)]:
        raise VersionError(
            f"the index has {min(newer)} from a newer version of corpus; upgrade corpus"
        )
    found: dict[str, Product] = {}
    for product in PRODUCTS:
        if stored.get(product.name) != product.version or found.keys() & product.made_from:
            found[product.name] = product
    return list(found.values())


def _units(connection: Connection) -> list[None]:
    stored = _stored(connection)  # none until the first song is indexed
    return [None] if stored and _outdated(stored) else []


ADOPTING = Stage("Dropping outdated rows", _units, lambda database, _: adopt_versions(database))
