package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
)

// A verdictReader finds out what verdicts, as analysts give them, refer to in one report.
type verdictReader struct {
	*Review
	graph   func() *kg.Graph
	current map[key]*record
	values  map[string]*hbksl.Indicator
	kept    map[string]bool // which values are indicators, before these verdicts
}

func newVerdictReader(t tx, review *Review) *verdictReader {
	vr := &verdictReader{review, t.graph, map[key]*record{}, map[string]*hbksl.Indicator{}, map[string]bool{}}
	for _, r := range review.records {
		if vr.current[r.key()] = r; r.Indicator != nil {
			vr.values[r.Value] = r.Indicator
		}
	}
	for in := range values(review.Found) {
		vr.values[in.Value] = in
	}
	for _, in := range review.Report.Indicators {
		vr.kept[in.Value] = true
	}
	return vr
}

// none stands for no date and for no marking.
const none = "none"

// read returns what a verdict changes.
func (vr *verdictReader) read(v Verdict) (edit, error) {
	v.Value, v.Label, v.Time = strings.TrimSpace(v.Value), "", ctimill.Now()
	r := &record{Verdict: v}
	identify, ok := map[Subject]func(*record) error{
		Indicator: vr.indicator, Technique: vr.technique, Entity: vr.entity, Target: vr.target, Claim: vr.claim, Date: vr.date, Marking: vr.marking,
	}[v.Subject]
	if !ok {
		return edit{}, fmt.Errorf("%w subject %q: use indicator, technique, entity, target, claim, date or marking", ErrInvalid, v.Subject)
	}
	if err := v.Decision.check(); err != nil {
		return edit{}, err
	}
	if err := identify(r); err != nil {
		return edit{}, err
	}
	e := edit{Key: r.key(), Before: vr.current[r.key()]}
	if v.Decision != Pending {
		e.After, r.Evidence, r.Label = r, nil, cmp.Or(r.Label, r.Value)
		if b := e.Before; b != nil {
			r.Note, r.Kind, r.Evidence = cmp.Or(r.Note, b.Note), cmp.Or(r.Kind, b.Kind), slices.Clone(b.Evidence)
		}
		for _, selected := range v.Evidence {
			sentences := sentencesOf(vr.Found, selected)
			if len(sentences) == 0 {
				return edit{}, fmt.Errorf("%w evidence: the report's text does not have it", ErrInvalid)
			}
			r.Evidence = relocateAll(vr.Found, append(r.Evidence, sentences...))
		}
	}
	vr.current[e.Key] = e.After
	return e, nil
}

func (vr *verdictReader) indicator(r *record) error {
	in := vr.values[r.Value]
	if in == nil {
		typ, value, err := ParseValue(r.Value)
		if in = vr.values[value]; in == nil && err != nil {
			return err
		} else if in == nil {
			in = &hbksl.Indicator{Type: typ, Value: value}
		}
	}
	r.Value, r.Indicator = in.Value, &hbksl.Indicator{Type: in.Type, Value: in.Value, Kind: in.Kind, FileName: in.FileName}
	return nil
}

// technique also takes an id that a name follows.
func (vr *verdictReader) technique(r *record) error {
	id, _, _ := strings.Cut(r.Value, " ")
	known := slices.Clone(vr.Found.Techniques)
	for _, earlier := range vr.records {
		if earlier.Technique != nil {
			known = append(known, *earlier.Technique)
		}
	}
	i := slices.IndexFunc(known, func(t ctimill.Technique) bool {
		return strings.EqualFold(t.ID, id) || strings.EqualFold(t.Name, r.Value)
	})
	if i >= 0 {
		r.Technique = &known[i]
	} else {
		named := slices.DeleteFunc(slices.Clone(vr.graph().Named(r.Value)), func(e *kg.Entity) bool { return e.Type != kg.Technique })
		if len(named) > 1 {
			return fmt.Errorf("%w technique: several are called %q, so give the id, such as %s", ErrInvalid, r.Value, named[0].ID)
		} else if len(named) == 1 {
			id = named[0].ID
		}
		t, ok := ctimill.LookupTechnique(vr.graph(), id)
		if !ok {
			return fmt.Errorf("%w technique: ATT&CK has no %q", ErrInvalid, r.Value)
		}
		r.Technique = &t
	}
	r.Value, r.Label = r.Technique.ID, r.Technique.Name
	return nil
}

// called returns the entity of a list that has an id or a name, or nil.
func called(entities []ctimill.Entity, name string) *ctimill.Entity {
	folded := segment.Fold(name)
	for _, names := range []func(ctimill.Entity) []string{
		func(e ctimill.Entity) []string { return []string{e.ID} },
		func(e ctimill.Entity) []string { return append([]string{e.Name}, e.OtherNames...) },
		func(e ctimill.Entity) []string { return append([]string{e.KnownAs}, e.Aliases...) },
	} {
		for _, e := range entities {
			if folded != "" && slices.ContainsFunc(names(e), func(n string) bool { return segment.Fold(n) == folded }) {
				return &e
			}
		}
	}
	return nil
}

// identity returns the entity that the graph has under a name, or else a new one.
func (vr *verdictReader) identity(name string, typ ctimill.EntityType) (*ctimill.Entity, error) {
	for _, e := range vr.graph().Named(name) {
		if e.Type.IsNamed() && (typ == "" || string(typ) == string(e.Type)) {
			if strings.EqualFold(name, e.ID) {
				name = e.Name
			}
			return &ctimill.Entity{ID: e.ID, Type: ctimill.EntityType(e.Type), Name: name, KnownAs: e.Name, Aliases: e.Aliases}, nil
		}
	}
	if typ == "" || segment.Fold(name) == "" {
		return nil, fmt.Errorf("%w name %q: neither the report nor the graph has it, so give its type: group, campaign, malware or tool", ErrInvalid, name)
	}
	return &ctimill.Entity{ID: newID(typ, name), Type: typ, Name: name}, nil
}

func (vr *verdictReader) entity(r *record) (err error) {
	switch {
	case r.Role != "" && r.Role != ctimill.Involved && r.Role != ctimill.Mentioned:
		return fmt.Errorf("%w role %q: use involved or mentioned", ErrInvalid, r.Role)
	case r.Type != "" && !slices.Contains(entityTypes, r.Type):
		return fmt.Errorf("%w type %q: use group, campaign, malware or tool", ErrInvalid, r.Type)
	}
	var corrected []ctimill.Entity
	for _, earlier := range vr.records {
		if earlier.Entity != nil {
			corrected = append(corrected, *earlier.Entity)
		}
	}
	e := cmp.Or(called(vr.Found.Entities, r.Value), called(corrected, r.Value))
	if e == nil {
		if e, err = vr.identity(r.Value, r.Type); err != nil {
			return err
		}
	}
	r.Value = e.ID
	if earlier := vr.recordOf(Entity, e.ID); earlier != nil {
		r.Value, r.Role, e = earlier.Value, cmp.Or(r.Role, earlier.Role), earlier.Entity
	}
	actual := e
	if r.Name = strings.TrimSpace(r.Name); r.Name != "" {
		if actual = called(vr.Report.Entities, r.Name); actual == nil || actual.ID == e.ID || r.Type != "" && r.Type != actual.Type {
			if actual, err = vr.identity(r.Name, r.Type); err != nil {
				actual, err = vr.identity(r.Name, e.Type)
			}
		}
	} else if r.Type != "" && r.Type != e.Type {
		actual, err = vr.identity(e.Name, r.Type)
	}
	if err != nil {
		return err
	}
	r.Entity = &ctimill.Entity{ID: actual.ID, Type: actual.Type, Name: actual.Name, KnownAs: actual.KnownAs, Aliases: actual.Aliases}
	r.Label = actual.Name
	return nil
}

func (vr *verdictReader) target(r *record) error {
	i := slices.IndexFunc(vr.Found.Targets, func(t ctimill.Target) bool { return isTarget(t, r.Value) })
	t, ok := entity.LookupTarget(r.Value)
	if i >= 0 {
		t = vr.Found.Targets[i]
	} else if !ok {
		return fmt.Errorf("%w target %q: give a country, or a sector such as energy or financial-services", ErrInvalid, r.Value)
	}
	r.Value, r.Label, r.Target = t.Value, t.Name, &ctimill.Target{Type: t.Type, Value: t.Value, Name: t.Name}
	return nil
}

func isTarget(t ctimill.Target, name string) bool {
	return segment.Fold(t.Value) == segment.Fold(name) || segment.Fold(t.Name) == segment.Fold(name)
}

// relations says what can stand at the ends of each.
var relations = map[ctimill.Relation]struct{ from, to []Subject }{
	ctimill.Uses:         {[]Subject{Entity}, []Subject{Entity, Technique}},
	ctimill.Targets:      {[]Subject{Entity}, []Subject{Target}},
	ctimill.Exploits:     {[]Subject{Entity}, []Subject{Indicator}},
	ctimill.AttributedTo: {[]Subject{Entity}, []Subject{Entity}},
	ctimill.Drops:        {[]Subject{Entity}, []Subject{Entity}},
	ctimill.Downloads:    {[]Subject{Entity}, []Subject{Entity}},
	ctimill.VariantOf:    {[]Subject{Entity}, []Subject{Entity}},
	ctimill.RelatedTo:    {[]Subject{Entity}, []Subject{Entity}},
	ctimill.Indicates:    {[]Subject{Indicator}, []Subject{Entity}},
}

func (vr *verdictReader) claim(r *record) error {
	if earlier := vr.recordOf(Claim, r.Value); earlier != nil {
		r.Value, r.Label, r.Claim = earlier.Value, earlier.Label, earlier.Claim
		return nil
	}
	err := fmt.Errorf("%w claim %q: write it like \"APT28 uses Mimikatz\", with uses, targets, exploits, attributed-to, drops, downloads, variant-of, related-to or indicates", ErrInvalid, r.Value)
	words := strings.Split(r.Value, " ")
	for i, word := range words {
		relation := ctimill.Relation(strings.ToLower(word))
		ends, ok := relations[relation]
		if !ok {
			continue
		}
		source, sourceName, sourceErr := vr.end(strings.Join(words[:i], " "), ends.from)
		target, targetName, targetErr := vr.end(strings.Join(words[i+1:], " "), ends.to)
		if err = cmp.Or(sourceErr, targetErr); err != nil {
			continue
		}
		if source == target || relation == ctimill.Exploits && parsePattern(target).typ != ioc.CVE {
			return fmt.Errorf("%w claim: %s cannot be at that end of %s", ErrInvalid, targetName, relation)
		}
		r.Claim = &Triple{source, relation, target}
		r.Value, r.Label = r.Claim.String(), Triple{sourceName, relation, targetName}.String()
		if earlier := vr.recordOf(Claim, r.Value); earlier != nil {
			r.Value, r.Claim = earlier.Value, earlier.Claim
		}
		break
	}
	return err
}

// end returns the id and the name of the report's finding that a text names.
func (vr *verdictReader) end(text string, subjects []Subject) (id, name string, err error) {
	text = strings.TrimSpace(text)
	if e := called(vr.Report.Entities, text); e != nil && slices.Contains(subjects, Entity) {
		return e.ID, e.Name, nil
	}
	for _, t := range vr.Report.Techniques {
		if slices.Contains(subjects, Technique) && (strings.EqualFold(t.ID, text) || strings.EqualFold(t.Name, text)) {
			return t.ID, t.Name, nil
		}
	}
	for _, t := range vr.Report.Targets {
		if slices.Contains(subjects, Target) && isTarget(t, text) {
			return t.Value, t.Name, nil
		}
	}
	for _, value := range []string{text, parsePattern(text).value} {
		kept := vr.kept[value]
		if r := vr.current[key{Indicator, value}]; r != nil {
			kept = r.Decision == Accepted
		}
		if kept && slices.Contains(subjects, Indicator) {
			return value, value, nil
		}
	}
	return "", "", fmt.Errorf("%w claim: the report has no %s %q; add that first", ErrInvalid, subjects[0], text)
}

func (vr *verdictReader) date(r *record) error {
	if r.Decision != Accepted || strings.EqualFold(r.Value, none) {
		r.Value = none
		return nil
	}
	day, _, err := ParsePeriod(r.Value)
	if err == nil && day.After(ctimill.Now().AddDate(0, 0, 1)) {
		err = fmt.Errorf("%w date %q: it is in the future", ErrInvalid, r.Value)
	}
	r.Value = day.Format(time.DateOnly)
	return err
}

func (vr *verdictReader) marking(r *record) error {
	if r.Over = vr.marked; r.Decision == Pending || r.Decision == Accepted && strings.EqualFold(r.Value, none) {
		r.Value = none
		return nil
	}
	marking, err := document.ParseTLP(r.Value)
	if r.Value = string(marking); err != nil || marking == "" || r.Decision != Accepted {
		return fmt.Errorf("%w marking: accept one of clear, green, amber, amber+strict, red or none", ErrInvalid)
	}
	return nil
}
