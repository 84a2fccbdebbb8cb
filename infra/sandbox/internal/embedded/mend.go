package embedded

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"

	"updraft/infra/sandbox/internal/wire"
)

// mendFor returns what answers a call in place of plain kumo, or nil.
func (a *Account) mendFor(c *wire.Call) wire.Handler {
	switch c.Service {
	case "s3":
		if c.Bucket != "" && c.Key == "" {
			return a.bucket
		}
	case "iam":
		return a.iam
	case "ec2":
		return a.ec2
	case "cloudformation":
		return a.cloudFormation
	case "sqs":
		if !strings.Contains(c.Operation, "Message") { // a receive may wait
			return a.queue
		}
	case "ssm":
		if c.Operation == "PutParameter" {
			return a.putParameter
		}
	}
	return nil
}

func (a *Account) cloudFormation(c *wire.Call) *wire.Response {
	switch form := c.Form(); c.Operation {
	case "ListExports":
		return c.Result("<Exports/>")
	case "ListImports":
		return c.Fail(http.StatusBadRequest, "ValidationError", "Export '"+form.Get("ExportName")+"' is not imported by any stack.")
	case "DescribeStacks":
		if name := form.Get("StackName"); name != "" {
			return c.Fail(http.StatusBadRequest, "ValidationError", "Stack with id "+name+" does not exist")
		}
		return c.Result("<Stacks/>")
	case "ListStacks":
		return c.Result("<StackSummaries/>")
	}
	return c.Unsupported(remedy) // kumo would accept a stack and create nothing
}

func (a *Account) ec2(c *wire.Call) *wire.Response {
	switch c.Operation {
	case "DescribeAvailabilityZones":
		var zones string
		for i, letter := range "abcdef" {
			zones += "<item>" + wire.Element("zoneName", region+string(letter)) + wire.Element("zoneId", "use1-az"+string(rune('1'+i))) +
				wire.Element("regionName", region) + "<zoneState>available</zoneState><zoneType>availability-zone</zoneType>" +
				"<optInStatus>opt-in-not-required</optInStatus></item>"
		}
		return c.Result("<availabilityZoneInfo>" + zones + "</availabilityZoneInfo>")
	case "DescribeSubnets":
		// kumo ignores filters, and the account has no default VPC.
		if form := c.Form(); form.Get("Filter.1.Name") == "default-for-az" && form.Get("Filter.1.Value.1") == "true" {
			return c.Result("<subnetSet/>")
		}
	}
	return a.forward(c)
}

// putParameter adds the tags that kumo drops.
func (a *Account) putParameter(c *wire.Call) *wire.Response {
	r, in := a.forward(c), decode(c.Body)
	if r.OK() && in["Tags"] != nil {
		tagged := a.forward(wire.NewJSON(c.Request.Context(), "ssm", "AmazonSSM.AddTagsToResource",
			object{"ResourceType": encode("Parameter"), "ResourceId": in["Name"], "Tags": in["Tags"]}))
		if !tagged.OK() {
			return tagged
		}
	}
	return r
}

// object is a JSON object whose values are passed on unread.
type object map[string]json.RawMessage

// decode gives an empty object for what is none. kumo refuses such a request itself.
func decode(data []byte) object {
	var o object
	if json.Unmarshal(data, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // only plain data is encoded
	return data
}

func (o object) text(name string) string {
	var s string
	_ = json.Unmarshal(o[name], &s) // what is no string counts as absent
	return s
}

func respell(c *wire.Call, spelling *strings.Replacer, body []byte) []byte {
	if !c.IsCBOR() {
		return []byte(spelling.Replace(string(body)))
	}
	v, err := cbor.Decode(body)
	if err != nil {
		return body
	}
	return cbor.Encode(respellCBOR(spelling, v))
}

func respellCBOR(spelling *strings.Replacer, v cbor.Value) cbor.Value {
	switch v := v.(type) {
	case cbor.String:
		return cbor.String(spelling.Replace(string(v)))
	case cbor.List:
		for i := range v {
			v[i] = respellCBOR(spelling, v[i])
		}
	case cbor.Map:
		for key := range v {
			v[key] = respellCBOR(spelling, v[key])
		}
	}
	return v
}
