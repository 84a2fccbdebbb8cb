package sam

import (
	"strings"

	"updraft/engine/value"
)

// Repository starts the stand-in address of an application in the Serverless Application Repository. The application's
// id and version follow, with a slash between them. The true address lasts only hours, so it is asked for when it is read.
const Repository = "https://serverlessrepo.invalid/"

const applicationShape = "Location:string|map! NotificationARNs:list Parameters:map Tags:=map TimeoutInMinutes"

// expandApplication generates a nested stack.
func expandApplication(r *resource) {
	f := r.properties
	properties, tags := f.pick("Location>TemplateURL NotificationARNs Parameters TimeoutInMinutes"), createdBy("lambda")
	if location := f.at("Location").check("ApplicationId:string! SemanticVersion:string|number!"); location.exists() {
		id, version := locationText(location, "ApplicationId"), locationText(location, "SemanticVersion")
		tags["serverlessrepo:applicationId"], tags["serverlessrepo:semanticVersion"] = id, version
		properties["TemplateURL"] = Repository + id + "/" + version
	}
	properties["Tags"] = tagList(tags, f.at("Tags").m)
	r.addMain(r.id, "AWS::CloudFormation::Stack", properties)
}

func locationText(location fields, key string) string {
	text, _ := value.Text(location.r.lookUp(location.get(key)))
	if text == "" || strings.Contains(text, "{{resolve:") {
		location.fail(key, "must be known before anything is deployed; write it out, or use Ref to a parameter or Fn::FindInMap")
		return ""
	}
	return text
}
