package wire

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
)

// Response is the answer to a call.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether there is an answer and it is a success.
func (r *Response) OK() bool { return r != nil && r.Status < http.StatusMultipleChoices }

func respond(status int, contentType string, body []byte) *Response {
	return &Response{Status: status, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

// Empty is an answer with no body.
func Empty(status int) *Response { return &Response{Status: status, Header: http.Header{}} }

// JSON is a success in one of the JSON protocols.
func JSON(output any) *Response {
	body, _ := json.Marshal(output) // outputs are plain data
	return respond(http.StatusOK, "application/json", body)
}

// XML is an answer with this body.
func XML(status int, body string) *Response { return respond(status, "text/xml", []byte(body)) }

// Element is an XML element that holds text.
func Element(name, text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder takes every write
	return "<" + name + ">" + b.String() + "</" + name + ">"
}

// Result is a success in the query protocol, around the XML of its fields.
func (c *Call) Result(fields string) *Response {
	if c.Service != "ec2" {
		fields = fmt.Sprintf("<%[1]sResult>%[2]s</%[1]sResult><ResponseMetadata><RequestId>sandbox</RequestId></ResponseMetadata>", c.Operation, fields)
	}
	return XML(http.StatusOK, fmt.Sprintf("<%[1]sResponse>%[2]s</%[1]sResponse>", c.Operation, fields))
}

// Fail is an error in the call's own protocol, so that an SDK reads its code.
func (c *Call) Fail(status int, code, message string) *Response {
	detail := "<Error>" + Element("Code", code) + Element("Message", message) + "</Error>"
	switch {
	case c.Service == "s3" || c.Service == "":
		return XML(status, detail)
	case c.Service == "ec2":
		return XML(status, "<Response><Errors>"+detail+"</Errors></Response>")
	case c.IsQuery() || c.Service == "route53" || c.Service == "cloudfront":
		return XML(status, "<ErrorResponse>"+detail+"</ErrorResponse>")
	case c.IsCBOR():
		r := respond(status, "application/cbor", cbor.Encode(cbor.Map{"__type": cbor.String(code), "message": cbor.String(message)}))
		r.Header.Set("Smithy-Protocol", "rpc-v2-cbor")
		return r
	}
	r := JSON(map[string]string{"__type": code, "message": message})
	r.Status = status
	r.Header.Set("X-Amzn-Errortype", code)
	return r
}

// Unsupported says that an emulator lacks the call. No SDK retries it.
func (c *Call) Unsupported(remedy string) *Response {
	return c.Fail(http.StatusBadRequest, "SandboxUnsupported",
		fmt.Sprintf("the sandbox's account does not simulate %s %s: %s", c.Service, c.Operation, remedy))
}
