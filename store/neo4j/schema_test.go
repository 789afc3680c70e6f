package neo4j

import (
	"sync"
	"testing"

	"github.com/ctimill/ctimill/internal/neo4jtest"
)

func TestMachinesMakeTheSchemaAtOnce(t *testing.T) {
	server := neo4jtest.New(t)
	machines := []*Database{connect(t, server), connect(t, server), connect(t, server), connect(t, server)}
	for range 25 {
		server.Query("DROP INDEX ctimill_value IF EXISTS")
		var all sync.WaitGroup
		for _, d := range machines {
			all.Go(func() {
				if err := d.prepare(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		expect(t, server, "SHOW INDEXES YIELD name WHERE name = 'ctimill_value' RETURN count(*)", "[[1]]")
	}
}
