package state_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/events"
	"updraft/internal/s3test"
)

// withSecret has a secret in each kind of place, beside values that must not be taken for one.
func withSecret(text string) state.State {
	secret := value.Secret{Value: text}
	record := &state.Record{Type: "AWS::SQS::Queue", PhysicalID: "q", Instance: "i", Properties: value.Map{
		"List": []any{"plain", map[string]any{"Key": secret}}, "Lookalike": events.SecretText, "Long": json.Number("9007199254740993"),
		"a/b": secret, "a": map[string]any{"b": "plain"},
	}}
	record.Source = value.Map{"Embedded": value.Secret{Value: []any{text}}}
	return state.State{Contents: state.Contents{
		Parameters: value.Map{"Password": secret}, Resources: map[string]*state.Record{"Queue": record},
		Retiring: []state.Retiring{{Address: "Queue", Record: record}}, Outputs: map[string]state.Output{"Url": {Value: secret}, "Port": {Value: json.Number("80")}},
		Undo: &state.Contents{Parameters: value.Map{"Password": value.Secret{Value: "old " + text}}},
	}}
}

func load(t *testing.T, b *state.Bucket) *state.Loaded {
	t.Helper()
	loaded, err := state.Load(t.Context(), b, "app")
	require.NoError(t, err)
	return loaded
}

func save(t *testing.T, b *state.Bucket, over *state.Loaded, next state.State) *state.Loaded {
	t.Helper()
	saved, err := over.Save(t.Context(), b, next)
	require.NoError(t, err)
	return saved
}

func sealedKeys(t *testing.T, b *state.Bucket) []string {
	t.Helper()
	keys, err := b.List(t.Context(), "sealed/")
	require.NoError(t, err)
	return keys
}

func TestSecretsAreSealedApartAndComeBack(t *testing.T) {
	b := s3test.Bucket(t)
	save(t, b, load(t, b), withSecret("hunter2"))
	object, err := b.Get(t.Context(), state.Key("app"))
	require.NoError(t, err)
	assert.NotContains(t, string(object.Body), "hunter2")
	assert.Equal(t, withSecret("hunter2").Contents, load(t, b).Contents)

	save(t, b, load(t, b), withSecret("rotated"))
	assert.Len(t, sealedKeys(t, b), 1, "old secrets are removed")
	save(t, b, load(t, b), state.State{})
	assert.Empty(t, sealedKeys(t, b))
}

func TestSaveLosesToAnyWriteSinceItsLoad(t *testing.T) {
	b := s3test.Bucket(t)
	empty := load(t, b)
	first := save(t, b, empty, state.State{})
	assert.Nil(t, save(t, b, empty, state.State{}), "two first writes")
	second := save(t, b, first, first.State)
	assert.Nil(t, save(t, b, first, state.State{}), "the write in between counts although it changed nothing")

	third := save(t, b, second, withSecret("winner"))
	assert.Nil(t, save(t, b, second, withSecret("loser")))
	assert.Equal(t, third.State, load(t, b).State, "the loser leaves the winner's secrets alone")
	assert.EqualValues(t, 3, third.Serial)
}

func TestLoadFollowsAWriterThatRemovedItsSecrets(t *testing.T) {
	b := s3test.Bucket(t)
	first := save(t, b, load(t, b), withSecret("old"))
	racing := interrupted(b, 2, func() { save(t, b, first, withSecret("new")) })
	assert.Equal(t, withSecret("new").Contents, load(t, racing).Contents)
}

func TestLoadRefusesDamagedAndNewerState(t *testing.T) {
	const head = `{"formatVersion":1,"stack":"app",`
	for _, c := range []struct {
		reason, body, says string
		newer              bool
	}{
		{"an empty file is not an empty stack", ``, "damaged", false},
		{"nor is a file that was cut short", head, "damaged", false},
		{"nor one with more after its end", head + `"resources":{}}{}`, "damaged", false},
		{"nor one without resources", head + `"serial":1}`, "is missing", false},
		{"nor one without a version", `{"stack":"app","resources":{}}`, "is missing", false},
		{"a null record names nothing", head + `"resources":{"Q":null}}`, "record of Q", false},
		{"a record needs its id", head + `"resources":{"Q":{"type":"T"}}}`, "record of Q", false},
		{"a retiring one is checked too", head + `"resources":{},"retiring":[{"address":"Q","record":{"physicalId":"q"}}]}`, "record of Q", false},
		{"a copy of another stack's would delete that stack's resources", `{"formatVersion":1,"stack":"other","resources":{}}`, "the stack other", false},
		{"markers must not be deployed in place of lost secrets", `{"sealed":"sealed/gone","formatVersion":1,"stack":"app","resources":{}}`, "sealed/gone", false},
		{"a later format is told apart, whatever its shape", `{"formatVersion":999,"resources":[]}`, "upgrade", true},
	} {
		t.Run(c.reason, func(t *testing.T) {
			b := s3test.Bucket(t)
			require.NoError(t, b.Put(t.Context(), state.Key("app"), []byte(c.body)))
			_, err := state.Load(t.Context(), b, "app")
			var format *state.FormatError
			require.ErrorAs(t, err, &format)
			assert.Equal(t, c.newer, format.Newer)
			assert.ErrorContains(t, err, c.says)
		})
	}
}

func TestRecordHidesASecretInItsID(t *testing.T) {
	var record state.Record
	record.Identify("user-hunter2", "arn:hunter2", value.NewRedactor(value.Secret{Value: "hunter2"}))
	assert.NotContains(t, record.PhysicalID+record.Ref, "hunter2")
	assert.Equal(t, "user-hunter2", record.ID())
	assert.Equal(t, value.Secret{Value: "arn:hunter2"}, record.RefValue())

	record.Identify("plain", "", value.NewRedactor())
	assert.Equal(t, "plain", record.ID(), "the earlier id is forgotten")
	assert.Equal(t, "plain", record.RefValue())
}

func TestRecordsOverlap(t *testing.T) {
	record := func(typeName, id string, claims ...string) *state.Record {
		return &state.Record{Type: typeName, PhysicalID: id, Claims: claims}
	}
	for _, c := range []struct {
		reason string
		a, b   *state.Record
		want   bool
	}{
		{"one id is one resource", record("T", "x"), record("T", "x"), true},
		{"but only within a type", record("T", "x"), record("U", "x"), false},
		{"one shared claim is enough", record("T", "x", "a", "b"), record("T", "y", "b"), true},
		{"claims stand in for the id", record("T", "x", "a"), record("T", "x", "b"), false},
	} {
		assert.Equal(t, c.want, c.a.Overlaps(c.b), c.reason)
	}
}
