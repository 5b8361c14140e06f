FROM scratch
ARG TARGETARCH

COPY <<EOF /etc/passwd
root:x:0:0:root:/root:/sbin/nologin
agent:x:1000:1000:agent:/home/agent:/sbin/nologin
EOF
COPY <<EOF /etc/group
root:x:0:
agent:x:1000:
EOF
# "make hello" compiles these.
COPY --chmod=755 bin/hello-$TARGETARCH /usr/local/bin/hello

# WORKDIR makes what is missing as the current user: /home is root's, the rest is agent's.
WORKDIR /home
USER agent
WORKDIR /home/agent/workspace

LABEL com.docker.sandboxes.flavor="hello"
ENV HOME=/home/agent
CMD ["/usr/local/bin/hello"]
