package advice_test

import (
	"fmt"
	"log"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/weights/builtin"
)

func Example() {
	planner, err := advice.NewPlanner(advice.Config{Graph: builtin.Graph(), Model: builtin.Advice(), Have: []string{"EDR"}})
	if err != nil {
		log.Fatal(err)
	}
	plan := planner.Plan(advice.Attack{
		Exploited:  []advice.Exploit{{CVE: "CVE-2021-44228", Confidence: 0.9}},
		Techniques: []advice.Technique{{ID: "T1490", Probability: 0.9}, {ID: "T1055", Probability: 0.6}},
	})
	for _, item := range plan.Items[:2] {
		fmt.Println(item.Name+":", item.Why)
	}
	fmt.Println("Uncovered:", plan.Coverage.Uncovered)
	fmt.Println("Watch:", plan.Watch[0].Name())
	// Output:
	// Patch CVE-2021-44228: The attack exploited this vulnerability.
	// Data Backup: It works against Inhibit System Recovery (T1490) at the impact stage.
	// Uncovered: [T1490]
	// Watch: Sysmon
}
