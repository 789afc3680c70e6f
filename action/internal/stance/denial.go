package stance

var (
	clauseStarts = lazy(`;, :, but, however, although, though, instead, rather, whereas, while, yet, because, since, so, which,
		except, other than, apart from, besides, until, despite, suggesting, indicating, meaning, as it, as the, as they`)
	afterComma = lazy(`and, it, they, we, the, this, he, she, there`)
	// A negation after these is a condition or an aim, not a denial.
	conditions = lazy(`if, whether, when, unless, once, case, so, ensure, ensures, ensuring, sure, check, checks, checking,
		verify, verifies, confirm, confirms, that, which, who, where`)
	witnessing = lazy(`observe, observed, see, seen, saw, find, found, identify, identified, witness, witnessed, notice, noticed,
		detect, detected, confirm, confirmed, record, recorded`)
	witnesses = lazy(`we, i, researchers, analysts, investigators, responders, investigation, analysis, team, telemetry`)
	absence   = lazy(`no evidence, no sign, no signs, no indication, no indications, no proof`)
	happening = lazy(`observed, seen, found, identified, detected, occurred, took place, performed, attempted, used, exfiltrated,
		stolen, encrypted, established, deployed`)
	sighted     = lazy(`observed, seen, witnessed`)
	auxiliaries = lazy(`do, does, did, has, have, had, was, were`)
	// "Did not stop the attackers from …" denies no attack.
	harmless = lazy(`only, just, stop, prevent, hesitate, require, need, exist, match, know, take long, detect, detected, limited,
		change, changed, mean, notice, patch, patched, enabled, running, installed, present`)
)

// withoutDenials blanks the clauses of a sentence that say that something did
// not happen, or was not seen to.
func withoutDenials(sentence string, w words) string {
	var blanked []byte
	for len(w) > 0 {
		n := 1
		for n < len(w) && !w.at(n, clauseStarts) && (w[n].text != "," || !w.at(n+1, afterComma)) {
			n++
		}
		if from := denial(w[:n]); from >= 0 {
			if blanked == nil {
				blanked = []byte(sentence)
			}
			end := len(sentence)
			if n < len(w) {
				end = w[n].start
			}
			for i := w[from].start; i < end; i++ {
				blanked[i] = ' '
			}
		}
		w = w[n:]
	}
	if blanked == nil {
		return sentence
	}
	return string(blanked)
}

// denial returns the word at which a clause's denial begins, or -1.
func denial(w words) int {
	for i, word := range w {
		if w.at(i, absence) && !w.near(i-3, i-1, leaving) {
			return 0
		}
		if w.at(i, conditions) {
			return -1
		}
		switch word.text {
		case "no":
			if w.at(i-1, witnessing) && w.near(0, i, witnesses) || w.near(i-2, i-2, existential) && w.at(i-1, auxiliaries) ||
				(i == 0 || w[i-1].text == ",") && w.near(i+2, i+8, happening) {
				return 0
			}
		case "not", "never", "neither":
			if w.near(i+1, i+3, witnessing) && w.near(0, i, witnesses) || w.near(i+1, i+3, sighted) {
				return 0
			}
			if (word.text != "not" || w.at(i-1, auxiliaries)) && !w.near(i+1, i+2, harmless) {
				if w.at(i-1, passive) && w.at(i+1, happening) {
					return 0
				}
				return i
			}
		}
	}
	return -1
}

var (
	leaving     = lazy(`leave, leaves, leaving, left`)
	existential = lazy(`there`)
	passive     = lazy(`was, were`)
)
