"""Load exports with the packages of the tools that receive them.

Usage: check.py FILE... A file's ending says what it is. Prints each problem,
and exits with 1 if there is any.
"""

import json
import sys


def check_stix(path, version):
    import stix2
    from stix2validator import ValidationOptions, validate_file

    options = ValidationOptions(version=version, strict=version == "2.1", enforce_refs=True)
    result = validate_file(path, options)
    if result.fatal:
        yield str(result.fatal)
    for found in result.object_results:
        findings = found.errors + (found.warnings if version == "2.1" else [])
        # Check 302 wants the hash of each page that a reference links to.
        yield from (str(finding) for finding in findings if "{302}" not in str(finding))
    with open(path, encoding="utf-8") as file:
        raw = json.load(file)
    bundle = stix2.parse(raw, allow_custom=False, version=version)
    ids = {o["id"] for o in bundle.objects}
    if len(ids) != len(raw["objects"]):
        yield "an id occurs twice"
    # The validator enforces only the references of relationships.
    for o in raw["objects"]:
        for key, value in o.items():
            targets = [value] if key.endswith("_ref") else value if key.endswith("_refs") else []
            yield from (f"{o['id']}: {target} is not in the bundle" for target in targets if target not in ids)


def check_misp(path):
    from pymisp import MISPEvent

    with open(path, encoding="utf-8") as file:
        raw = json.load(file)
    for item in raw.get("response", [raw]):
        wanted = len(item["Event"]["Attribute"]), len(item["Event"]["Tag"])
        event = MISPEvent()
        event.load(item)
        if event.published or (len(event.attributes), len(event.tags)) != wanted:
            yield f"the event {event.uuid} is published, or lost attributes or tags"
        mapping = event.describe_types["category_type_mappings"]
        yield from (f"{a.type} is not in {a.category}" for a in event.attributes if a.type not in mapping[a.category])


def check_layer(path):
    from mitreattack.navlayers import Layer

    with open(path, encoding="utf-8") as file:
        raw = json.load(file)
    layer = Layer()
    layer.from_dict(raw)
    loaded = layer.to_dict() or {}
    for key in "name", "domain", "versions", "gradient":
        if loaded.get(key) != raw[key]:
            yield f"{key} became {loaded.get(key)}"
    scores = [{t["techniqueID"]: t["score"] for t in side.get("techniques", [])} for side in (loaded, raw)]
    if scores[0] != scores[1]:
        yield "techniques were lost"


CHECKS = {
    ".stix.json": lambda path: check_stix(path, "2.1"),
    ".stix20.json": lambda path: check_stix(path, "2.0"),
    ".misp.json": check_misp,
    ".layer.json": check_layer,
}

failed = False
for path in sys.argv[1:]:
    (check,) = (check for ending, check in CHECKS.items() if path.endswith(ending))
    for problem in check(path):
        print(f"{path}: {problem}")
        failed = True
sys.exit(failed)
