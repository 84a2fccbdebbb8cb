package providers

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// longestServiceTimeout is both the default and the most that ServiceTimeout can be.
const longestServiceTimeout = time.Hour

// ServiceToken returns the ARN that a custom resource names, and whether it is a topic's rather than a function's.
func ServiceToken(given any, region string) (token string, topic bool, err error) {
	token, _ = given.(string)
	target, err := arn.Parse(token)
	topic = target.Service == "sns"
	switch {
	case err != nil || !topic && (target.Service != "lambda" || !strings.HasPrefix(target.Resource, "function:")):
		return "", false, fmt.Errorf("ServiceToken is %v, which is not the ARN of a Lambda function or an SNS topic. For a function, use Fn::GetAtt with Arn", given)
	case target.Region != region:
		return "", false, fmt.Errorf("ServiceToken is in the region %s, and must be in the stack's, %s", target.Region, region)
	}
	return token, topic, nil
}

// ServiceTimeout returns how long a custom resource's answer may take. given is nil if there is no ServiceTimeout.
func ServiceTimeout(given any) (time.Duration, error) {
	if given == nil {
		return longestServiceTimeout, nil
	}
	seconds, err := strconv.Atoi(fmt.Sprint(given))
	if err != nil || seconds < 1 || seconds > int(longestServiceTimeout.Seconds()) {
		return 0, fmt.Errorf("ServiceTimeout is %v, and must be a whole number of seconds from 1 to 3600", given)
	}
	return time.Duration(seconds) * time.Second, nil
}
