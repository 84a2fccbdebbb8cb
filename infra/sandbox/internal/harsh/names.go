package harsh

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"strings"

	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/lambdamem"
)

// restOperations names the REST requests that the table tells apart. Only clients in this process say which they make.
var restOperations = map[string]string{
	"POST /2015-03-31/functions":             "CreateFunction",
	"GET /2015-03-31/functions/*":            "GetFunction",
	"GET /2015-03-31/functions/*/policy":     "GetPolicy",
	"POST /2015-03-31/event-source-mappings": "CreateEventSourceMapping",
	"POST /restapis":                         "CreateRestApi",
	"PUT /restapis/*":                        "PutRestApi",
	"DELETE /restapis/*":                     "DeleteRestApi",
	"GET /restapis/*/resources":              "GetResources",
	"POST /restapis/*/resources/*":           "CreateResource",
	"DELETE /restapis/*/resources/*":         "DeleteResource",
	"POST /restapis/*/deployments":           "CreateDeployment",
	"POST /v2/apis/*/deployments":            "CreateDeployment",
	"PATCH /account":                         "UpdateAccount",
	"POST /2013-04-01/hostedzone":            "CreateHostedZone",
	"POST /2020-05-31/distribution":          "CreateDistribution",
	"PUT /2020-05-31/distribution/*/config":  "UpdateDistribution",
}

// Operation names a call as the table does, whichever client made it.
func Operation(c *wire.Call) string {
	name := strings.TrimSuffix(c.Operation, "WithTags")
	if strings.Contains(name, " ") {
		request := strings.TrimSuffix(name, "/")
		if name = "UpdateOther"; c.Request.Method == http.MethodGet {
			name = "GetOther"
		}
		for pattern, known := range restOperations {
			if matched, _ := path.Match(pattern, request); matched { // the patterns are sound
				name = known
			}
		}
	}
	if name == "CreateRestApi" && !bytes.Contains(c.Body, []byte(`"REGIONAL"`)) && !bytes.Contains(c.Body, []byte(`"PRIVATE"`)) {
		return "CreateEdgeRestApi"
	}
	return name
}

var (
	parentInPath = regexp.MustCompile(`/(?:restapis|v2/apis|hostedzone|functions)/([^/]+)`)
	// minted matches, in a reply, what tells one slow resource from the others.
	minted  = regexp.MustCompile(`"(?:Table|Stream)Name": ?"([^"]+)|(nat-[0-9a-f-]+)|<LoadBalancerArn>([^<]+)|:distribution/(\w+)`)
	roleARN = regexp.MustCompile(`arn:aws:iam::\d{12}:role/(?:[\w+=,.@-]+/)*([\w+=,.@-]+)`)
)

// fields are those of a JSON request that name something.
type fields struct {
	QueueName, QueueUrl, TableName, StreamName, Name, SecretId, FunctionName, Role string
}

func fieldsOf(body []byte) (f fields) {
	_ = json.Unmarshal(body, &f) // the service refuses what is malformed
	return f
}

// subject gives the name of the resource that a call is about, or of its parent. It is "" if there is none.
func subject(c *wire.Call) string {
	switch c.Service {
	case "s3":
		return c.Bucket
	case "iam":
		form := c.Form()
		return cmp.Or(form.Get("RoleName"), form.Get("UserName"), form.Get("GroupName"))
	case "lambda", "apigateway", "route53":
		if match := parentInPath.FindStringSubmatch(c.Request.URL.Path); match != nil {
			return lambdamem.Name(match[1])
		}
		return lambdamem.Name(fieldsOf(c.Body).FunctionName)
	case "sqs", "dynamodb", "kinesis", "secretsmanager":
		f := fieldsOf(c.Body)
		return cmp.Or(f.QueueName, f.QueueUrl[strings.LastIndex(f.QueueUrl, "/")+1:], f.TableName, f.StreamName, f.Name, f.SecretId)
	}
	return ""
}

// captures gives, for each match in text, the one group that matched.
func captures(pattern *regexp.Regexp, text []byte) (found []string) {
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		found = append(found, string(bytes.Join(match[1:], nil)))
	}
	return found
}
