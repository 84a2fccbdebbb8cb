package events

import "slices"

// metadataType is the resource in which CDK notes the versions of its libraries. It makes nothing in the account.
const metadataType = "AWS::CDK::Metadata"

// Incidental reports whether a row is only CDK's note of its own version, which the readable forms leave out.
func (r Resource) Incidental() bool { return r.Type == metadataType && r.Status != ResourceFailed }

// rank orders rows by what it would cost a reader to overlook them.
type rank int

const (
	rankDataLoss rank = iota
	rankFailed
	rankRemoved
	rankReplaced
	rankChanged
	rankCreated
	rankOther
)

func (r Resource) rank() rank {
	switch {
	case r.DataLoss:
		return rankDataLoss
	case r.Status == ResourceFailed:
		return rankFailed
	case r.Action == ActionDelete || r.Action == ActionRetain || r.Drift == Deleted:
		return rankRemoved
	case r.Action == ActionReplace || r.Action == ActionUpdate && r.Conditional && r.Reason != "": // AWS may replace it
		return rankReplaced
	case r.Action == ActionUpdate || r.Drift == Modified:
		return rankChanged
	case r.changed():
		return rankCreated
	default:
		return rankOther
	}
}

// Ranked returns the rows in the order that people should read them: loss of data, failures, removals,
// replacements, updates, and then the rest. Whatever has to shorten a list takes from the end of this one.
// Incidental rows are left out.
func (r *Report) Ranked() []Resource {
	rows := slices.DeleteFunc(slices.Clone(r.Resources), Resource.Incidental)
	slices.SortStableFunc(rows, func(a, b Resource) int { return int(a.rank() - b.rank()) })
	return rows
}
