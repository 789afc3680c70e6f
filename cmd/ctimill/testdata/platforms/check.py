"""Follow a store through its changes with the packages of the platforms.

Run it in an empty folder, with ctimill on the PATH.
"""

import importlib
import importlib.util
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path
from unittest import mock

import stix2
from pymisp import MISPEvent
from pymisp.tools import feed_meta_generator
from taxii2client.v21 import Server, as_pages

NOW = 1780000000  # 2026-05-28
TOKEN = "a-token-of-sixteen"
HASH = "7c1e5a90d4b36f28e0a7c95b13d8f642a9e07b3c5d1f48e26b90c7a3d5e81f04"
clock = itertools.count(NOW, 3600)


def ctimill(*args):
    env = dict(os.environ, SOURCE_DATE_EPOCH=str(next(clock)))
    done = subprocess.run(["ctimill", *map(str, args)], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def objects(*args):
    return json.loads(ctimill(*args, "--format", "stix"))["objects"]


class Case(unittest.TestCase):
    """Has four reports that share one address. Two have one title and date."""

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir="."))
        self.store = ["--store", self.dir / "cti.db"]
        self.new = self.report("new", "Spring wave", "2026-05-01", "wrong")
        self.old = self.report("old", "From the archive", "2019-02-03", "bygone")
        self.twin = self.report("twin", "Spring wave", "2026-05-01", "other")
        self.amber = self.report("amber", "For members", "2026-04-01", "members", tlp="amber")

    def report(self, name, title, date, server, tlp=None):
        path = self.dir / f"{name}.md"
        path.write_text(
            f"# {title}\n\nAPT28 deployed Zebrocy in the {server} affair \U0001f41b. APT28 dumped credentials from LSASS memory (T1003.001).\n\n"
            f"## Indicators of compromise\n\n- Zebrocy C2 server shared[.]moth[.]example\n- Zebrocy C2 server {server}[.]moth[.]example\n- Backdoor {HASH}\n",
            encoding="utf-8",
        )
        facts = {"date": date, "publisher": "Moth Labs"} | ({"tlp": tlp} if tlp else {})
        Path(f"{path}.meta.json").write_text(json.dumps(facts))
        return path

    def add(self, *paths):
        ctimill("analyze", "--encoder", "none", *self.store, *paths)

    def judge(self, report, decision, server):
        ctimill("correct", *self.store, report, decision, "indicator", f"{server}.moth.example")


def live(found):
    """Returns the latest version of each object that is not revoked, as python-stix2 has it."""
    store = stix2.MemoryStore()
    for o in found:
        store.add(o)
    latest = (store.get(id) for id in sorted({o["id"] for o in found}))
    return [json.loads(o.serialize()) for o in latest if not o.get("revoked")]


def servers(found):
    return {o["name"].split(".")[0]: o["valid_until"][:4] for o in found if o["type"] == "indicator" and "moth" in o["pattern"]}


class STIX(Case):
    def check_versions(self, found):
        by_id = defaultdict(list)
        for o in found:
            by_id[o["id"]].append(o)
        for versions in by_id.values():
            for a, b in itertools.combinations(versions, 2):
                self.assertEqual(a["created"], b["created"])
                if a.get("modified") == b.get("modified"):
                    self.assertEqual(a, b)
                else:
                    self.assertFalse(min(a, b, key=lambda o: o["modified"]).get("revoked"), "a version after a revocation")

    def test_an_archive_switches_nothing_off(self):
        new, old, again = (objects("analyze", "--encoder", "none", path) for path in (self.new, self.old, self.new))
        self.assertEqual(new, again)
        self.add(self.old)
        archive = objects("export", *self.store)
        self.assertCountEqual(old, archive)
        self.check_versions(new + old)
        for found in new + old, old + new:
            self.assertEqual(servers(live(found)), {"shared": "2026", "wrong": "2026", "bygone": "2019"})

    def test_any_order_ends_right(self):
        exports = []
        for change in (
            lambda: self.add(self.new),
            lambda: self.add(self.old, self.twin),
            lambda: self.judge(self.new, "reject", "wrong"),
            lambda: self.judge(self.old, "reject", "bygone"),
            lambda: self.judge(self.old, "withdraw", "bygone"),
            lambda: ctimill("remove", *self.store, self.twin),
        ):
            change()
            exports.append(objects("export", *self.store))
        self.assertEqual(exports[-1], objects("export", *self.store))
        exports.append(objects("export", *self.store, "--report", self.old))
        self.check_versions(sum(exports, []))
        wanted = live(exports[-2])
        self.assertEqual(servers(wanted), {"shared": "2026", "bygone": "2019"})
        self.assertEqual(sum(o["type"] == "report" for o in wanted), 2)
        for seed in range(3):
            random.Random(seed).shuffle(exports)
            # What only the removed report knew of, such as a technique, is knowledge and stays.
            self.assertEqual([o for o in live(sum(exports, [])) if o in wanted or o.get("confidence") != 15], wanted)


def opencti_id(o, ids):
    """Returns the id that pycti derives from what its importer reads of an object."""
    if "pycti" not in sys.modules:
        # Its client needs a release of requests that PyMISP refuses; its entities need none.
        package = importlib.util.module_from_spec(importlib.util.find_spec("pycti"))
        sys.modules["pycti"] = package
    kind = "stix-core-relationship" if o["type"] == "relationship" else o["type"]
    entity = getattr(importlib.import_module("pycti.entities.opencti_" + kind.replace("-", "_")), kind.title().replace("-", ""))
    if o["type"] == "relationship":
        return entity.generate_id_from_data(o | {end: ids[o[end]] for end in ("source_ref", "target_ref")})
    if kind in ("attack-pattern", "course-of-action", "location"):
        client = mock.Mock(**{f"get_attribute_in_{name}.return_value": None for name in ("extension", "mitre_extension")})
        with mock.patch.object(entity, "create", lambda self, **read: read):
            read = entity(client).import_from_stix2(stixObject=dict(o))
        return entity.generate_id(read["name"], read.get("x_mitre_id") or read.get("type"))
    return entity.generate_id_from_data(o)


class OpenCTI(Case):
    def test_nothing_that_differs_is_merged(self):
        self.add(self.new, self.old, self.twin, self.amber, Path(__file__).parents[4] / "examples" / "report.md")
        found = [o for o in objects("export", *self.store, "--all") if o["type"] != "marking-definition"]
        ids, merged = {}, defaultdict(list)
        for o in sorted(found, key=lambda o: o["type"] == "relationship"):
            ids[o["id"]] = opencti_id(o, ids)
            merged[ids[o["id"]]].append(o)
        for same in merged.values():
            # Only one value, or one publisher, under two markings; the marked one has no words of its report.
            self.assertEqual(len({tuple(o.get("object_marking_refs", [])) for o in same}), len(same), same)
            self.assertEqual(len({(o.get("name"), o.get("pattern")) for o in same}), 1, same)
        self.assertEqual([o["type"] for o in found if "members affair" in json.dumps(o)], ["report"])
        uses = [o for o in found if o.get("relationship_type") == "uses"]
        self.assertTrue(uses)
        for o in uses:
            mitres = {key: value for key, value in o.items() if key != "start_time"}
            self.assertNotEqual(ids[o["id"]], opencti_id(mitres, ids))
        for o in found:
            self.assertTrue("confidence" in o or o["name"] == "ctimill", o)
            if o["type"] == "indicator" and HASH in o["pattern"]:
                self.assertGreater(o["valid_until"], "2100")


class MISP(Case):
    def feed(self):
        """Returns the events of the feed by their titles, having checked its index against PyMISP's."""
        folder, copy = self.dir / "feed", self.dir / "copy"
        ctimill("export", *self.store, "--format", "misp-feed", "--output", folder)
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(folder, copy)
        feed_meta_generator(copy)
        self.assertCountEqual((folder / "hashes.csv").read_text().split(), (copy / "hashes.csv").read_text().split())
        ours, theirs = (json.loads((f / "manifest.json").read_text()) for f in (folder, copy))
        self.assertEqual(ours.keys(), theirs.keys())
        events = {}
        for uuid, head in ours.items():
            self.assertEqual(head.keys(), theirs[uuid].keys())
            for key in "info", "date", "timestamp", "analysis", "threat_level_id":
                self.assertEqual(head[key], str(theirs[uuid][key]))
            text = (folder / f"{uuid}.json").read_text(encoding="utf-8")
            self.assertLessEqual(max(json.dumps(json.loads(text), ensure_ascii=False)), "\uffff")
            events[head["info"]] = MISPEvent()
            events[head["info"]].load(text)
        return events

    def test_the_feed_carries_changes(self):
        self.add(self.new, self.old, self.amber, self.report("strict", "Closely held", "2026-04-02", "close", tlp="amber+strict"))
        before = self.feed()
        self.assertCountEqual(before, ["Spring wave", "From the archive", "For members"])
        self.judge(self.new, "reject", "wrong")
        ctimill("remove", *self.store, self.old)
        after = self.feed()

        def uuids(event, keep=lambda a: True):
            return {a.uuid for a in event.attributes if keep(a)}

        self.assertEqual(after["For members"].timestamp, before["For members"].timestamp)
        for was, now in (before["Spring wave"], after["Spring wave"]), (before["From the archive"], after["Withdrawn report"]):
            self.assertEqual(was.uuid, now.uuid)
            self.assertGreater(now.timestamp, was.timestamp)
        self.assertEqual(uuids(after["Spring wave"], lambda a: a.deleted), uuids(before["Spring wave"], lambda a: a.value == "wrong.moth.example"))
        self.assertLessEqual(uuids(before["From the archive"]), uuids(after["Withdrawn report"], lambda a: a.deleted))
        self.assertNotIn("bygone", after["Withdrawn report"].to_json())


class TAXII(Case):
    def test_a_client_pages_and_gets_a_correction(self):
        self.add(self.new, self.old, self.amber, self.report("red", "Eyes only", "2026-04-02", "secret", tlp="red"))
        command = ["ctimill", "serve", *self.store, "--encoder", "none", "--listen", "127.0.0.1:0"]
        server = self.enterContext(subprocess.Popen(command, env=dict(os.environ, CTIMILL_TOKEN=TOKEN), stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        address = next(word for word in server.stdout.readline().split() if word.startswith("http://")) + "taxii2/"
        with self.assertRaisesRegex(Exception, "401"):
            Server(address, user="any", password="wrong").refresh()
        (collection,) = Server(address, user="any", password=TOKEN).default.collections
        self.assertFalse(collection.can_write)

        def pull(**filters):
            return [o for page in as_pages(collection.get_objects, per_request=7, **filters) for o in page.get("objects", [])]

        first = pull()
        self.assertGreater(len(first), 21)
        self.assertCountEqual(first, objects("export", *self.store, "--max-tlp", "amber"))
        self.assertEqual({o["type"] for o in pull(type="indicator")}, {"indicator"})
        cursor = max(o["date_added"] for o in collection.get_manifest()["objects"])
        self.assertEqual(pull(added_after=cursor), [])

        self.judge(self.new, "reject", "wrong")
        changes = pull(added_after=cursor)
        self.assertEqual([o["name"] for o in changes if o["type"] == "indicator" and o.get("revoked")], ["wrong.moth.example"])
        self.assertEqual([o for o in changes if o in first], [])
        self.assertEqual(live(first + changes), live(objects("export", *self.store, "--max-tlp", "amber")))


unittest.main()
