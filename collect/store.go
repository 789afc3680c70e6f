package collect

import (
	"context"

	"github.com/ctimill/ctimill/store"
)

// Unstored returns the paths of the threat articles that the store in a file
// lacks, but for those that were removed from it. It makes the file if need be.
func Unstored(ctx context.Context, file string, articles []Article) (paths []string, err error) {
	st, err := store.Create(ctx, file)
	if err != nil {
		return nil, err
	}
	defer st.Close()
	stored, err := st.List(ctx, store.Query{})
	if err != nil {
		return nil, err
	}
	removed, err := st.Removed(ctx)
	if err != nil {
		return nil, err
	}
	known := make(map[string]bool)
	for _, report := range stored {
		known[report.ID] = true
	}
	for _, id := range removed {
		known[id] = true
	}
	for _, a := range articles {
		if a.Threat && !known[a.SHA256] {
			paths = append(paths, a.Path)
		}
	}
	return paths, nil
}
