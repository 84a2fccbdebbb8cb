package plan

import "slices"

// HeldForCreate is Held, with the claims of the record that the step replaces. A replacement can land on the very
// thing that the old one has, as a DNS record does when only the way to name its zone changes.
func (s *Step) HeldForCreate() []string {
	if old := s.Prior; old != nil && old.Type == s.Resource.Type && old.Hidden == nil && !old.Missing {
		return slices.Concat(s.Held, old.Claims)
	}
	return s.Held
}
