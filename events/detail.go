package events

import "strings"

// Detail is what a line of progress says after a resource's outcome: why it took its route, or else the reason.
func (r Resource) Detail() string {
	const longest = 500
	text := r.Reason
	switch {
	case r.Status != ResourceDone || r.Action == ActionNone:
	case len(r.ViaCloudControl) > 0:
		text = "via CC API: " + strings.Join(r.ViaCloudControl, ", ")
	case r.ReturningToSDK:
		text = "returning to SDK provider"
	}
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
