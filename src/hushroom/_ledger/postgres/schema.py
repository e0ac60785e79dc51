"""The tables. Names sort by their bytes, as in SQLite, since the seal covers a sorted list.

The one row of `format` names the move that filled them. Until it is `live`, they are only a copy.
"""

from hushroom._ledger.storage import INDEXES

_NAME = 'text COLLATE "C"'

CREATE = f"""
CREATE TABLE format (version integer NOT NULL, move text NOT NULL, live boolean NOT NULL);
CREATE TABLE entries (entry bigint PRIMARY KEY, body text NOT NULL);
CREATE TABLE nodes (level integer, position bigint, hash bytea NOT NULL,
                    PRIMARY KEY (level, position));
CREATE TABLE head (checkpoint text NOT NULL, totals text NOT NULL, seal text NOT NULL);
CREATE TABLE texts (entry bigint PRIMARY KEY, salt text NOT NULL, text text NOT NULL);
CREATE TABLE stages (charge bigint NOT NULL, stage text NOT NULL);
CREATE TABLE stored (kind {_NAME}, name {_NAME}, entry bigint, body text NOT NULL,
                     PRIMARY KEY (kind, name));
CREATE TABLE files (file {_NAME}, account {_NAME}, charged integer NOT NULL,
                    PRIMARY KEY (file, account));
CREATE TABLE users (name {_NAME} PRIMARY KEY, subject {_NAME} UNIQUE, record text NOT NULL);
CREATE TABLE tokens (hash {_NAME} PRIMARY KEY, id {_NAME} NOT NULL, "user" {_NAME} NOT NULL,
                     created {_NAME} NOT NULL, expires text, session integer NOT NULL, reach text,
                     rowid bigint GENERATED ALWAYS AS IDENTITY);
{INDEXES}
"""
