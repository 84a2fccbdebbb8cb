package plan

import (
	"maps"
	"strings"
	"time"

	"updraft/engine/state"
	"updraft/schema"
)

// restKey is the key of a given name in Contents.Resting. A name that is secret, or not known yet, has the type's key,
// which stands for any name.
func restKey(typeName string, properties map[string]any) (key string, given bool) {
	names := nameProperties(typeName)
	if schema.NameRest(typeName) == 0 || len(names) == 0 || properties[names[0]] == nil {
		return "", false
	}
	name, _ := properties[names[0]].(string)
	return typeName + " " + name, true
}

// RestUntil is when the name of a resource that was deleted at a given time may be used again; zero if at once.
func RestUntil(record *state.Record, deleted time.Time) time.Time {
	if _, given := restKey(record.Type, record.Properties); !given || record.Missing {
		return time.Time{}
	}
	return deleted.Add(schema.NameRest(record.Type))
}

// NoteDeleted has contents remember a name that must rest, so that the next create waits and not this delete.
func NoteDeleted(contents *state.Contents, record *state.Record, deleted time.Time) {
	if until := RestUntil(record, deleted); !until.IsZero() {
		key, _ := restKey(record.Type, record.Properties)
		contents.Resting = set(contents.Resting, key, until)
	}
}

// ForgetRested drops the names that have rested long enough by a given time.
func ForgetRested(contents *state.Contents, now time.Time) {
	maps.DeleteFunc(contents.Resting, func(_ string, until time.Time) bool { return until.Before(now) })
}

// addRests tells each step when the name that it may create is free.
func addRests(steps []Step, base state.Contents) {
	latest := map[string]time.Time{}
	for key, until := range base.Resting {
		if typeName, _, _ := strings.Cut(key, " "); until.After(latest[typeName]) {
			latest[typeName] = until
		}
	}
	for i, step := range steps {
		typeName := step.Resource.Type
		key, given := restKey(typeName, step.Resource.Properties)
		switch anyName := typeName + " "; {
		case !given:
		case key == anyName, !base.Resting[anyName].IsZero():
			steps[i].NameFree = latest[typeName]
		default:
			steps[i].NameFree = base.Resting[key]
		}
	}
}
