package neo4j

import (
	"embed"
	"fmt"
	"strings"

	"github.com/ctimill/ctimill"
)

// format is the version of the graph's layout.
const format = 2

// An object is a Cypher map.
type object = map[string]any

// A statement is one transaction. What comes from reports is in its parameters.
type statement struct {
	text       string
	parameters object
}

// schema has what makes MERGE safe and look-ups fast. It names no label but
// ours, so it constrains no other program's nodes.
var schema = []statement{
	{text: "CREATE CONSTRAINT ctimill_key IF NOT EXISTS FOR (n:Ctimill) REQUIRE n.key IS UNIQUE"},
	{text: "CREATE INDEX ctimill_value IF NOT EXISTS FOR (n:Ctimill) ON (n.value)"},
}

// lock starts every write. It takes the lock of one node, so that writers take
// turns: batches of shared indicators would otherwise deadlock all the time.
var lock = fmt.Sprintf(`MERGE (state:Ctimill {key: 'state'})
ON CREATE SET state:CtimillState, state.revision = 0
SET state.lock = true REMOVE state.lock
SET state.format = CASE WHEN state.format > %d THEN state.format ELSE %[1]d END
`, format)

// write makes a statement that runs body while it holds the lock.
func write(body string, parameters object) statement {
	return statement{lock + "WITH state\nCALL () {\n" + body + "\n}", parameters}
}

// change is [write] for what can alter the events: it counts a revision.
func change(body string, parameters object) statement {
	return statement{lock + "SET state.revision = state.revision + 1\nWITH state\nCALL () {\n" + body + "\n}", parameters}
}

//go:embed cypher
var files embed.FS

func cypher(name string) string {
	text, err := files.ReadFile("cypher/" + name + ".cypher")
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(text))
}

// The bodies of the longer statements.
var (
	// holdBody notes that a store holds some reports. Where several stores hold
	// one, the greatest version gives the content. The nodes that gain or lose a
	// report are marked stale.
	holdBody = cypher("hold") + claimClauses()
	// withdrawBody undoes that, and deletes the reports that no store holds.
	withdrawBody = cypher("withdraw")
	// settleBody derives a stale indicator's properties from its reports of the
	// loosest marking, and deletes stale nodes that nothing refers to. Doing so
	// after the batches visits a value that is in every report once, not once a batch.
	settleBody = cypher("settle")
	// sweepBody deletes the defences that answer no technique.
	sweepBody  = cypher("sweep")
	eventsBody = cypher("events")
	groupsBody = cypher("groups")
)

// claimClauses write the claims of a row, with a clause for each relation: given
// a dynamic type, Neo4j 5.26.0 creates every relationship with that of the first.
func claimClauses() string {
	var clauses strings.Builder
	for _, relation := range []ctimill.Relation{
		ctimill.Uses, ctimill.Targets, ctimill.Exploits, ctimill.AttributedTo, ctimill.Drops, ctimill.Downloads,
		ctimill.VariantOf, ctimill.Indicates, ctimill.RelatedTo,
	} {
		fmt.Fprintf(&clauses, "\n"+cypher("claims"), relation, strings.ToUpper(strings.ReplaceAll(string(relation), "-", "_")))
	}
	return clauses.String()
}

// batchSize is about how many relationships or nodes one statement writes.
var batchSize = 4000

func settle(limit int) statement { return write(settleBody, object{"limit": limit}) }
