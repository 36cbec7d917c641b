# shellcheck shell=bash
# Source this to put the pinned toolchain on the PATH.
export COMMJOB_TOOLS=${COMMJOB_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/commjob}
export JAVA_HOME=$COMMJOB_TOOLS/build/lib/jvm
export PATH=$JAVA_HOME/bin:$COMMJOB_TOOLS/build/bin:$COMMJOB_TOOLS/lint/bin:$PATH

# The pinned JDK knows only public authorities; the system's store also has a company proxy's.
if [[ -r /etc/ssl/certs/java/cacerts && ${MAVEN_OPTS:-} != *javax.net.ssl.trustStore* ]]; then
  export MAVEN_OPTS="${MAVEN_OPTS:-} -Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts"
fi
