package judge_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/mlp/judge"
)

func Example() {
	var samples []judge.Sample
	for i := range 40 {
		f := judge.Features{"round": 1}
		f.Flag("red", i%2 == 0)
		samples = append(samples, judge.Sample{Features: f, Class: judge.ClassOf(i%2 == 0), Group: fmt.Sprint("tree ", i/4)})
	}
	ripe, err := judge.Recipe{Penalty: 0.1, Groups: 2}.CrossFit(context.Background(), samples)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ripe.Judge.Decide(judge.Features{"red": 1, "unheard of": 1}).Of(judge.Yes) > 0.9)
	fmt.Println(ripe.Score(samples, judge.Yes, 0.5).Recall)
	// Output:
	// true
	// 1
}
