package advice

import "strings"

// String describes the source and its events for people, such as
// "Sysmon: events 1, 11 (Process Creation, File Creation)".
func (l Log) String() string {
	text := l.Source
	if len(l.Events) > 0 {
		text += ": " + strings.Join(l.Events, ", ")
	}
	return text
}
