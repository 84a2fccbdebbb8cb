package simulation

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/events"
	"updraft/infra/sandbox"
)

// format1 is a state bucket as format 1 wrote it, and must never be changed or moved. Its stack has a secret and
// an export. A run was stopped there after it had replaced Table, and while it was creating Second.
const format1 = "../../simulation/testdata/format1"

const format1Template = `
Parameters:
  Secret: {Type: String, NoEcho: true}
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {QueueName: jobs, Tags: [{Key: note, Value: !Ref Secret}]}
  Table:
    Type: AWS::EC2::RouteTable
    Properties: {VpcId: vpc-2, Tags: [{Key: note, Value: !GetAtt Jobs.Arn}]}
  Second:
    Type: AWS::EC2::InternetGateway
    Properties: {Tags: [{Key: note, Value: !Ref Table}]}
Outputs:
  Jobs: {Value: !Ref Jobs, Export: {Name: jobs}}
`

func format1Objects(t *testing.T) map[string][]byte {
	objects, bucket := map[string][]byte{}, os.DirFS(format1+"/bucket")
	require.NoError(t, fs.WalkDir(bucket, ".", func(key string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			objects[key], err = fs.ReadFile(bucket, key)
		}
		return err
	}))
	return objects
}

// again is a document as this release would write it.
func again[T any](t *testing.T, body []byte) string {
	var doc struct {
		Sealed string `json:"sealed,omitempty"`
	}
	var typed T
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&typed))
	require.NoError(t, json.Unmarshal(body, &doc))
	out, err := json.Marshal(typed)
	require.NoError(t, err)
	if doc.Sealed != "" {
		return `{"sealed":"` + doc.Sealed + `",` + string(out[1:])
	}
	return string(out)
}

func TestFormat1IsReadWhole(t *testing.T) {
	checked := 0
	for key, body := range format1Objects(t) {
		var read func(*testing.T, []byte) string
		switch {
		case strings.HasPrefix(key, "sealed/"):
			continue
		case strings.HasPrefix(key, "stacks/"):
			read = again[state.State]
		case strings.HasSuffix(key, "/export.json"):
			read = again[state.Export]
		case strings.HasSuffix(key, "/plan.json"):
			read = again[journal.Head]
		case strings.Contains(key, "/parts/"):
			read = again[journal.Part]
		case strings.Contains(key, "/steps/"):
			read = again[journal.Entry]
		default:
			continue
		}
		checked++
		assert.JSONEq(t, string(body), read(t, body), key)
	}
	assert.GreaterOrEqual(t, checked, 7)
}

func TestARunThatFormat1LeftOpenIsSettledAndItsStackGoesOn(t *testing.T) {
	var things []struct {
		Type, ID, Key    string
		Tags, Attributes map[string]string
	}
	body, err := os.ReadFile(format1 + "/account.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(body, &things))
	simulate(t, setup{large: true}, func(w *world) {
		time.Sleep(time.Hour)
		for key, body := range format1Objects(w.t) {
			_, err := w.user.S3.PutObject(w.t.Context(), &s3.PutObjectInput{Bucket: aws.String(sandbox.StateBucket), Key: &key, Body: bytes.NewReader(body)})
			require.NoError(w.t, err)
		}
		w.locked(func() {
			for _, each := range things {
				w.account.add(&thing{ownership: ownership{stack: "Shop"}, typeName: each.Type, id: each.ID, key: each.Key, tags: each.Tags, attributes: each.Attributes})
			}
		})
		report := w.expect(w.upload("deploy/Shop.yaml", []byte(strings.Replace(format1Template, "Key: note, Value: !Ref Secret", "Key: kept, Value: !Ref Secret", 1))), events.Succeeded)
		w.rest()
		require.Len(w.t, report.Resources, 3)
		for _, row := range report.Resources {
			assert.NotEqual(w.t, events.ActionCreate, row.Action, row.LogicalID)
		}
		assert.Empty(w.t, w.state("Shop").Retiring)
		assert.Equal(w.t, "correct horse", w.account.byKey["jobs"].tags["kept"], "the sealed parameter keeps its value")
	})
}
